import type { Cause, RunCause } from "../api/types";

export const ASSIGNABLE_CAUSES: Cause[] = [
  "product_bug",
  "test_bug",
  "environment",
  "flaky",
  "other",
];

export const CAUSE_STYLES: Record<RunCause, { label: string; color: string }> = {
  product_bug: { label: "Product bug", color: "failed-fill" },
  test_bug: { label: "Test bug", color: "series-4" },
  environment: { label: "Environment", color: "series-2" },
  flaky: { label: "Flaky", color: "flaky-fill" },
  other: { label: "Other", color: "series-5" },
  unmarked: { label: "Not marked yet", color: "skipped-fill" },
  no_tests: { label: "Crash or setup", color: "series-1" },
};
