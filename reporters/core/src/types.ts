/**
 * The types that reporters pass to the core. Durations and epoch timestamps are in milliseconds.
 */

export interface Failure {
  type?: string;
  message: string;
  stack?: string;
}

export interface Step {
  name: string;
  kind: "step" | "http" | "browser";
  start: number;
  duration: number;
  failure?: Failure;
  steps: Step[];
}

/** An attachment, given either as an absolute file `path` or as an in-memory `body`. */
export interface Attachment {
  name: string;
  contentType: string;
  path?: string;
  body?: Uint8Array;
}

export interface Test {
  /** The absolute path of the test file. */
  file: string;
  /** The titles of the enclosing suites, outermost first. */
  suites: string[];
  title: string;
  /**
   * The parameters that distinguish tests with the same title. They are part of the fingerprint.
   */
  params?: Record<string, string>;
  environment?: Record<string, string>;
  labels?: Record<string, string[]>;
}

export interface Attempt {
  /** The 1-based attempt number. */
  number: number;
  status: "pass" | "fail" | "skip" | "flaky";
  start: number;
  duration: number;
  failures: Failure[];
  skipReason?: string;
  output?: string;
  steps?: Step[];
  attachments?: Attachment[];
}

export interface Shard {
  /** The 1-based shard index. */
  index: number;
  total: number;
}

export interface Outcome {
  status: "passed" | "failed" | "cancelled";
  /** True if only a subset of the suite was selected, or if the run stopped early. */
  partial: boolean;
}
