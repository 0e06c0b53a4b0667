import type { ComponentChildren } from "preact";
import type { RunDetail, RunResultItem } from "../../api/schema";
import { formatDuration, formatCount } from "../../format";
import { QuarantineBadge } from "../../parts/quarantine";
import { updateHref, useLocation } from "../../router";
import { FilterChip, SelectFilter, toSelectOptions, SearchFilter } from "../../ui/controls";
import { EmptyState } from "../../ui/states";
import { StatusIcon, VERDICTS } from "../../ui/status";
import { VirtualList } from "../../ui/virtual_list";

export const isQuarantinedFailure = (
  run: RunDetail,
  { verdict, test_id }: Pick<RunResultItem, "verdict" | "test_id">,
) => verdict === "failed" && run.quarantined_test_ids.includes(test_id);

interface RowProps {
  run: RunDetail;
  result: RunResultItem;
  /** Secondary text after the test name; defaults to the file path. */
  detail?: string | null;
  children?: ComponentChildren;
}

/** Renders a result as a link that opens its attempts in the drawer. */
export function ResultRow({ run, result, detail, children }: RowProps) {
  return (
    <a class="list-row" data-row href={updateHref({ test: result.test_id, attempt: null })}>
      <StatusIcon status={result.verdict} />
      <span class="clip grow" title={result.name}>
        {result.name} <span class="detail">{detail ?? result.file_path}</span>
      </span>
      {isQuarantinedFailure(run, result) && <QuarantineBadge />}
      {children}
      <span class="cell">{formatDuration(result.duration_ms)}</span>
    </a>
  );
}

const renderHeader = (total: number) => (
  <>
    <span class="grow">{formatCount(total, "test")}</span>
    <span class="cell">Time</span>
  </>
);

export function ResultsTab({ run }: { run: RunDetail }) {
  const { q, verdict, sort, signature, failure_mode } = useLocation().query;
  return (
    <>
      <div class="toolbar">
        <SearchFilter label="Search this run" />
        <SelectFilter
          name="verdict"
          label="Verdict"
          placeholder="Any verdict"
          options={toSelectOptions(VERDICTS)}
        />
        <SelectFilter
          name="sort"
          label="Order"
          placeholder="Failures first"
          options={[["duration", "Slowest first"]]}
        />
        {signature && <FilterChip clearQuery={{ signature: null }}>{signature}</FilterChip>}
        {failure_mode && (
          <FilterChip clearQuery={{ failure_mode: null }}>One failure mode</FilterChip>
        )}
      </div>
      <div class="card">
        <VirtualList<RunResultItem>
          path={`/runs/${run.id}/results`}
          query={{ q, verdict, sort, signature, failure_mode }}
          renderHeader={renderHeader}
          renderRow={(result) => (
            <ResultRow run={run} result={result} detail={result.message || null} />
          )}
          emptyState={
            <EmptyState title={run.counts.tests ? "No test matches" : "This run has no results"} />
          }
        />
      </div>
    </>
  );
}
