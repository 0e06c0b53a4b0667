import { useApi } from "../../api/hooks";
import type { Delivery, ProjectOverview } from "../../api/schema";
import { useHistoryEndTime, useProject } from "../../context";
import { SECONDS_PER_DAY, formatNumber, formatCount } from "../../format";
import { DeliveryStats } from "../../parts/delivery_stats";
import { LaneTable, FailingDuration } from "../../parts/lanes";
import { RunTable, useRuns } from "../../parts/run_table";
import { buildHref } from "../../router";
import { Card, MoreLink, PageHeader } from "../../ui/layout";
import { AsyncContent } from "../../ui/states";
import { StatusIcon, type Status } from "../../ui/status";
import { RelativeTime } from "../../ui/text";
import { AttentionSection } from "./attention";
import { Onboarding } from "./onboarding";

const STATUS_TEXTS: Partial<Record<Status, string>> = {
  failed: "is red",
  passed: "is green",
  skipped: "has a skipped run",
};

function DefaultBranchStatus({
  overview: { lanes, default_branch },
}: {
  overview: ProjectOverview;
}) {
  const failureStartTimes = lanes.flatMap((lane) => lane.red_since ?? []);
  // A lane that is not red has a run that is not passed only if that run is unfinished.
  const unfinishedRun = lanes.find((lane) => lane.run.status !== "passed")?.run;
  const isGreen = lanes.length > 0 && !lanes.some((lane) => lane.skipped);
  const status = failureStartTimes.length
    ? "failed"
    : (unfinishedRun?.status ?? (isGreen ? "passed" : "skipped"));
  const statusText = lanes.length
    ? (STATUS_TEXTS[status] ?? "has an unfinished run")
    : "has no recent run";
  return (
    <section class="card">
      <header class={`branch-state ${status}`}>
        <StatusIcon status={status} />
        <div>
          <h2>
            {default_branch ?? "The suite"} {statusText}
          </h2>
          <p>
            {status === "failed" && (
              <>
                {lanes.length > 1
                  ? `${formatNumber(failureStartTimes.length)} of ${formatCount(lanes.length, "suite")} failing, for`
                  : "For"}{" "}
                <FailingDuration since={Math.min(...failureStartTimes)} />
              </>
            )}
            {status === "passed" && "The latest run passed in every cycle and environment"}
            {status === "skipped" && lanes.length > 0 && "A latest run skipped all of its tests"}
            {status !== "failed" && unfinishedRun && "Some of its results have not arrived"}
          </p>
        </div>
      </header>
      <LaneTable lanes={lanes} />
    </section>
  );
}

function DashboardContent({ overview }: { overview: ProjectOverview }) {
  const delivery = useApi<Delivery>("/dashboard/delivery");
  const runs = useRuns({ limit: 10 });
  const endTime = useHistoryEndTime();
  const weekStartTime = endTime - 7 * SECONDS_PER_DAY;
  return (
    <>
      <DefaultBranchStatus overview={overview} />
      <Card
        title="Last 7 days"
        action={<MoreLink href={buildHref("/report")}>Full report</MoreLink>}
      >
        <AsyncContent response={delivery}>
          {(data) => (
            <div class="stats">
              <DeliveryStats
                delivery={data}
                getListHref={(listName) => buildHref("/report", { list: listName })}
                runsHref={buildHref("/runs", {
                  from: weekStartTime,
                  until: endTime,
                  local: "false",
                })}
              />
            </div>
          )}
        </AsyncContent>
      </Card>
      <AttentionSection delivery={delivery} />
      <Card title="Recent runs" action={<MoreLink href={buildHref("/runs")}>All runs</MoreLink>}>
        <AsyncContent response={runs}>{({ items }) => <RunTable runs={items} />}</AsyncContent>
      </Card>
    </>
  );
}

export function DashboardPage() {
  const { overview } = useProject();
  const { project, runs, last_run_at } = overview;
  return (
    <>
      <PageHeader title="Dashboard">
        <span>Project {project}</span>
        {runs > 0 && <a href={buildHref("/runs")}>{formatCount(runs, "run")}</a>}
        {last_run_at !== null && (
          <span>
            Last run <RelativeTime timestamp={last_run_at} />
          </span>
        )}
      </PageHeader>
      {runs ? <DashboardContent overview={overview} /> : <Onboarding />}
    </>
  );
}
