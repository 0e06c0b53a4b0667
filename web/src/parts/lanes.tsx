import type { OverviewLane, RunSummary } from "../api/schema";
import { useHistoryEndTime } from "../context";
import { formatDateTime, formatCount, formatNumber, formatSeconds } from "../format";
import { buildRunHref } from "../router";
import { StatusIcon, type Status } from "../ui/status";
import { StatusStrip } from "../ui/status_strip";
import { Table, type Column } from "../ui/table";
import { RelativeTime } from "../ui/text";

/** Returns the status of a lane. A run that skipped all of its tests is not shown as passed. */
export const getLaneStatus = ({ run, skipped }: OverviewLane): Status =>
  skipped ? "skipped" : run.status;

export function FailingDuration({ since }: { since: number }) {
  return <>{formatSeconds(Math.max(60, Math.round((useHistoryEndTime() - since) / 60) * 60))}</>;
}

function describeFailure({ counts, attempt, crashed }: RunSummary): string {
  if (counts.failed) return `${formatCount(counts.failed, "test")} failing`;
  return attempt > 1 && !crashed ? "Not fixed by a rerun" : "Crashed";
}

function LaneStatus({
  lane: { run, red_since, absent_tests, first_red_run_id, skipped },
}: {
  lane: OverviewLane;
}) {
  const notes = (
    <>
      {!run.complete && " · unfinished"}
      {skipped && " · all skipped"}
      {absent_tests > 0 && (
        <span title="They count as removed once three green runs in a row lack them">
          {` · ${formatNumber(absent_tests)} absent`}
        </span>
      )}
    </>
  );
  if (red_since === null) {
    return (
      <span class="muted">
        {formatCount(run.counts.tests, "test")}
        {notes}
      </span>
    );
  }
  return (
    <span class="failed-text">
      {describeFailure(run)}
      {notes}
      <span class="wide">
        {" "}
        ·{" "}
        <a
          class="count"
          href={buildRunHref(first_red_run_id ?? run.id)}
          title="Open the first red run"
        >
          red for <FailingDuration since={red_since} />
        </a>
      </span>
    </span>
  );
}

const COLUMNS: Column<OverviewLane>[] = [
  {
    label: "Cycle",
    class: "main",
    renderCell: (lane) => (
      <span class="line">
        <StatusIcon status={getLaneStatus(lane)} />
        <a class="clip name" data-row href={buildRunHref(lane.run.id)}>
          {lane.cycle} <span class="detail">{lane.environment}</span>
        </a>
      </span>
    ),
  },
  { label: "Latest run", renderCell: (lane) => <LaneStatus lane={lane} /> },
  {
    label: "Last 30 runs",
    class: "wide",
    renderCell: ({ recent }) => (
      <StatusStrip
        slotCount={30}
        ticks={recent.map(({ id, status, started_at, skipped }) => ({
          status: skipped ? "skipped" : status,
          href: buildRunHref(id),
          label: `Run #${id}, ${skipped ? "all skipped" : status}, ${formatDateTime(started_at)}`,
        }))}
      />
    ),
  },
  {
    label: "Started",
    class: "number wide",
    renderCell: ({ run }) => <RelativeTime timestamp={run.started_at} />,
  },
];

export function LaneTable({ lanes }: { lanes: OverviewLane[] }) {
  const emptyState = "The default branch has had no run in the last 30 days.";
  return <Table columns={COLUMNS} rows={lanes} limit={8} emptyState={emptyState} />;
}
