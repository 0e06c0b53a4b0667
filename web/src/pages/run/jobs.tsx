import type { RunDetail, RunJob } from "../../api/schema";
import { formatDuration, MISSING_VALUE } from "../../format";
import { TimelineBar } from "../../ui/timeline_bar";
import { CountList, StatusIcon } from "../../ui/status";
import { Table, type Column } from "../../ui/table";

type ShardKey = Pick<RunJob, "stage" | "shard_index" | "shard_total">;
/** A table row. `job` is undefined for a shard that has not uploaded results. */
type JobRow = ShardKey & { job?: RunJob };

export function formatJobName({ stage, shard_index, shard_total }: ShardKey): string {
  const shard = `${shard_index}/${shard_total}`;
  if (!shard_total) return stage || "The job";
  return stage ? `${stage}, shard ${shard}` : `Shard ${shard}`;
}

export function MissingShards({ run }: { run: RunDetail }) {
  const missingShards = run.stages
    .filter((stage) => stage.missing_shards.length)
    .map(({ name, missing_shards, shard_total }) => {
      const shardNoun = missing_shards.length > 1 ? "shards" : "shard";
      return `${shardNoun} ${missing_shards.join(", ")} of ${shard_total}${name && ` in ${name}`}`;
    });
  if (!missingShards.length) return null;
  return (
    <p class="notice interrupted">
      {run.running ? "Waiting for" : "No results came from"} {missingShards.join("; ")}. Until the
      run is complete, a test’s absence means nothing.
    </p>
  );
}

function buildJobRows({ stages, jobs }: RunDetail): JobRow[] {
  const missingShards = stages.flatMap(({ name, shard_total, missing_shards }) =>
    missing_shards.map((shard_index) => ({ stage: name, shard_index, shard_total })),
  );
  const getStageIndex = (row: ShardKey) => stages.findIndex((stage) => stage.name === row.stage);
  return [...jobs.map((job) => ({ ...job, job })), ...missingShards].sort(
    (a, b) => getStageIndex(a) - getStageIndex(b) || a.shard_index - b.shard_index,
  );
}

function createJobColumns(run: RunDetail): Column<JobRow>[] {
  const renderTimeline = ({ started_at, duration_ms, status }: RunJob) => (
    <TimelineBar
      startMs={(started_at - run.started_at) * 1000}
      durationMs={duration_ms}
      totalMs={run.duration_ms}
      tone={status}
    />
  );
  return [
    {
      label: "Job",
      class: "main",
      renderCell: (row) => (
        <span class="line">
          <StatusIcon status={row.job?.status ?? "interrupted"} />
          <span class="clip name" title={row.job?.command}>
            {formatJobName(row)} <span class="detail mono">{row.job?.command}</span>
          </span>
        </span>
      ),
    },
    { label: "Timeline", class: "main wide", renderCell: ({ job }) => job && renderTimeline(job) },
    {
      label: "Tests",
      renderCell: ({ job }) => (job ? <CountList counts={job.counts} /> : "Missing"),
    },
    {
      label: "Exit code",
      class: "number wide",
      renderCell: ({ job }) => job?.exit_code ?? MISSING_VALUE,
    },
    { label: "Time", class: "number", renderCell: ({ job }) => formatDuration(job?.duration_ms) },
  ];
}

export function JobsTab({ run }: { run: RunDetail }) {
  return (
    <div class="card">
      <Table
        columns={createJobColumns(run)}
        rows={buildJobRows(run)}
        limit={100}
        emptyState="No job has reported."
      />
    </div>
  );
}
