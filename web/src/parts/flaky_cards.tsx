import { useApi } from "../api/hooks";
import type { BrokenTest, FlakyList, FlakyTest } from "../api/schema";
import { capitalize, formatMinutes, formatNumber, formatPercent, formatCount } from "../format";
import type { Query } from "../query";
import { buildRunHref } from "../router";
import { Card } from "../ui/layout";
import { AsyncContent } from "../ui/states";
import { Badge } from "../ui/status";
import { StatusStrip } from "../ui/status_strip";
import { Table, type Column } from "../ui/table";
import { TestLink, RelativeTime } from "../ui/text";

const MAX_FLAKY_TESTS = 1000;

export function CostBadge({ costMs }: { costMs: number }) {
  return (
    <Badge tone={costMs ? "flaky" : "plain"} title="CI time lost to its retries and red runs">
      {formatMinutes(costMs / 60_000)}
    </Badge>
  );
}

export const formatFlakeRateRange = (test: FlakyTest) =>
  `${formatPercent(test.flake_rate_low_pct)} to ${formatPercent(test.flake_rate_high_pct)}`;

export const useFlakyList = (query: Query) =>
  useApi<FlakyList>("/analytics/flaky", { ...query, limit: MAX_FLAKY_TESTS });

function VerdictHistory({ test }: { test: FlakyTest }) {
  const ticks = test.history.map((status, index) => {
    const runId = test.history_run_ids[index] ?? 0;
    return {
      status,
      label: `Run #${runId}, ${status}`,
      href: buildRunHref(runId, { test: test.test_id }),
    };
  });
  return <StatusStrip slotCount={30} ticks={ticks} />;
}

const FLAKY_COLUMNS: Column<FlakyTest>[] = [
  {
    label: "Test",
    class: "main",
    renderCell: (test) => (
      <TestLink
        test={test}
        detail={capitalize([...(test.resolved ? ["resolved"] : []), ...test.reasons].join("; "))}
      />
    ),
  },
  {
    label: "Owner",
    class: "wide",
    renderCell: (test) => <span class="clip muted">{test.owners.join(" ")}</span>,
  },
  { label: "Last 30 results", class: "wide", renderCell: (test) => <VerdictHistory test={test} /> },
  {
    label: "Flake rate",
    class: "number wide",
    renderCell: (test) => (
      <span title={`Likely ${formatFlakeRateRange(test)}`}>
        {formatPercent(test.flake_rate_pct)}
      </span>
    ),
  },
  { label: "Red runs", class: "number wide", renderCell: (test) => formatNumber(test.red_runs) },
  { label: "Cost", class: "number", renderCell: (test) => <CostBadge costMs={test.cost_ms} /> },
];

const BROKEN_COLUMNS: Column<BrokenTest>[] = [
  {
    label: "Test",
    class: "main",
    renderCell: (test) => <TestLink test={test} detail={test.message} />,
  },
  {
    label: "Failed",
    class: "number wide",
    renderCell: (test) => formatCount(test.failing_runs, "run"),
  },
  {
    label: "Since",
    class: "number",
    renderCell: (test) => <RelativeTime timestamp={test.since} />,
  },
];

const formatTruncationNote = (visibleCount: number, total: number) =>
  visibleCount < total ? ` The first ${formatNumber(visibleCount)} of ${formatNumber(total)}.` : "";

/** Renders the flaky tests of the last 30 days and, if any exist, the broken tests. */
export function FlakyCards({ query, limit }: { query: Query; limit: number }) {
  const response = useFlakyList(query);
  return (
    <AsyncContent response={response}>
      {({ items, total, broken, broken_count }) => (
        <>
          <Card
            title={total ? formatCount(total, "flaky test") : "Flaky tests"}
            description={`Over the last 30 days, most costly first.${formatTruncationNote(items.length, total)}`}
          >
            <Table
              columns={FLAKY_COLUMNS}
              rows={items}
              limit={limit}
              emptyState="No test is flaky."
            />
          </Card>
          {broken_count > 0 && (
            <Card
              title={formatCount(broken_count, "broken test")}
              description={`Not flaky: these failed their last three runs on the default branch.${formatTruncationNote(broken.length, broken_count)}`}
            >
              <Table columns={BROKEN_COLUMNS} rows={broken} limit={limit} emptyState="" />
            </Card>
          )}
        </>
      )}
    </AsyncContent>
  );
}
