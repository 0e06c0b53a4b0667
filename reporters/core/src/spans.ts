import { ROOT_CONTEXT, SpanStatusCode, trace } from "@opentelemetry/api";
import type { Attributes, Span, Tracer } from "@opentelemetry/api";
import { computeFingerprint, hashParams } from "./identity";
import { truncateText } from "./text";
import type { Attempt, Failure, Step, Test } from "./types";

const SPAN_STATUS = {
  pass: SpanStatusCode.OK,
  flaky: SpanStatusCode.OK,
  fail: SpanStatusCode.ERROR,
  skip: SpanStatusCode.UNSET,
};

export function prefixKeys(prefix: string, values: Attributes = {}): Attributes {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [prefix + key, value]));
}

export function addExceptionEvent(
  span: Span,
  { type, message, stack }: Failure,
  time: number,
): void {
  const attributes = {
    type,
    message: truncateText(message),
    stacktrace: stack && truncateText(stack),
  };
  span.addEvent("exception", prefixKeys("exception.", attributes), time);
}

/** Returns the first failure with the stack traces of all failures concatenated. */
function mergeFailures([first, ...others]: Failure[]): Failure {
  if (first === undefined) return { message: "The test failed" };
  if (others.length === 0) return first;
  return {
    ...first,
    stack: [first, ...others].map((failure) => failure.stack ?? failure.message).join("\n\n"),
  };
}

/** Returns the attributes of a `test.case` span. `path` is the workspace-relative test file. */
export function buildCaseAttributes(test: Test, path: string, attempt: Attempt): Attributes {
  const suite = truncateText(test.suites.join(" > "));
  const title = truncateText(test.title.trim() || "(untitled)");
  const params = Object.entries(test.params ?? {});
  const hash = hashParams(test.params ?? {});
  const labels = Object.entries(test.labels ?? {}).filter(([, values]) => values.length > 0);
  return {
    "test.identity.fingerprint": computeFingerprint(path, suite, title, hash),
    "test.file_path": path,
    "test.suite": suite,
    "test.title": title,
    "test.params_hash": hash || undefined,
    "test.params": params.map(([key, value]) => `${key}=${value}`).join(", ") || undefined,
    "test.status": attempt.status,
    "test.attempt": attempt.number,
    "test.duration_ms": Math.round(attempt.duration),
    "testscope.skip_reason": attempt.status === "skip" ? attempt.skipReason : undefined,
    "testscope.output": attempt.output ? truncateText(attempt.output) : undefined,
    ...prefixKeys("testscope.env.", test.environment),
    ...prefixKeys("testscope.label.", Object.fromEntries(labels)),
  };
}

function emitStepSpan(tracer: Tracer, parent: Span, step: Step): void {
  const span = tracer.startSpan(
    truncateText(step.name) || "test.step",
    { startTime: step.start, attributes: { "flakemetry.span_kind": step.kind } },
    trace.setSpan(ROOT_CONTEXT, parent),
  );
  const endTime = step.start + step.duration;
  span.setStatus({ code: step.failure ? SpanStatusCode.ERROR : SpanStatusCode.OK });
  if (step.failure) addExceptionEvent(span, step.failure, endTime);
  for (const child of step.steps) emitStepSpan(tracer, span, child);
  span.end(endTime);
}

export function emitCaseSpan(
  tracer: Tracer,
  runSpan: Span,
  attempt: Attempt,
  attributes: Attributes,
): void {
  const span = tracer.startSpan(
    "test.case",
    { startTime: attempt.start, attributes },
    trace.setSpan(ROOT_CONTEXT, runSpan),
  );
  const endTime = attempt.start + attempt.duration;
  span.setStatus({ code: SPAN_STATUS[attempt.status] });
  if (attempt.status === "fail") addExceptionEvent(span, mergeFailures(attempt.failures), endTime);
  for (const step of attempt.steps ?? []) emitStepSpan(tracer, span, step);
  span.end(endTime);
}
