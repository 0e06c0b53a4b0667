import type { TestSummary } from "../api/schema";
import { Badge, StatusIcon } from "../ui/status";

/** Renders the status of `test` on the default branch, or a blank of the same size without one. */
export function TestStatusIcon({ test: { last_verdict, removed } }: { test: TestSummary }) {
  if (last_verdict && !removed) return <StatusIcon status={last_verdict} />;
  return (
    <span style={{ visibility: "hidden" }}>
      <StatusIcon status="skipped" />
    </span>
  );
}

/** Says why `test` has no status on the default branch, if it has none. */
export function TestAbsenceBadge({ test: { last_verdict, removed } }: { test: TestSummary }) {
  if (removed) return <Badge title="The default branch no longer runs it">Removed</Badge>;
  return last_verdict ? null : <Badge>Not on the default branch</Badge>;
}
