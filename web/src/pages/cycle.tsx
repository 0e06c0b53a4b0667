import { staticExportKind } from "../api/static_export";
import { useProject } from "../context";
import { formatCount } from "../format";
import { FlakyCards } from "../parts/flaky_cards";
import { LaneTable } from "../parts/lanes";
import { QuarantineCard } from "../parts/quarantine";
import { RunTable, useRuns } from "../parts/run_table";
import { buildHref } from "../router";
import { Card, MoreLink, PageHeader } from "../ui/layout";
import { EmptyState, AsyncContent } from "../ui/states";
import { RelativeTime } from "../ui/text";

export function CyclePage({ name }: { name: string }) {
  const { cycles, lanes, default_branch } = useProject().overview;
  const query = { cycle: name };
  const runsResponse = useRuns({ ...query, limit: 15 });
  const cycle = cycles.find((candidate) => candidate.name === name);
  if (!cycle) return <EmptyState title="Not found">This project has no cycle “{name}”.</EmptyState>;
  const actions = (
    <>
      <a class="button" href={buildHref("/tests", query)}>
        Tests
      </a>
      {staticExportKind !== "file" && (
        <a class="button" href={buildHref("/report", query)}>
          Report
        </a>
      )}
    </>
  );
  return (
    <>
      <PageHeader title={name} actions={actions}>
        <span>Cycle</span>
        <a href={buildHref("/runs", query)}>{formatCount(cycle.runs, "run")}</a>
        <span>
          Last run <RelativeTime timestamp={cycle.last_run_at} />
        </span>
      </PageHeader>
      <Card title={default_branch ? `On ${default_branch}` : "Latest state"}>
        <LaneTable lanes={lanes.filter((lane) => lane.cycle === name)} />
      </Card>
      <FlakyCards query={query} limit={8} />
      <QuarantineCard cycle={name} />
      <Card title="Runs" action={<MoreLink href={buildHref("/runs", query)}>All runs</MoreLink>}>
        <AsyncContent response={runsResponse}>
          {({ items }) => <RunTable runs={items} />}
        </AsyncContent>
      </Card>
    </>
  );
}
