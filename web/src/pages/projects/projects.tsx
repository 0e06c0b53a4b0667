import {
  CircleDashed,
  CircleHelp,
  CircleMinus,
  CirclePause,
  CircleCheck,
  CircleX,
  TriangleAlert,
  type LucideIcon,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { useApi } from "../../api/hooks";
import type { ComparedProject, ProjectComparison, ProjectFigures } from "../../api/schema";
import { MISSING_VALUE, capitalize, formatCount, formatPercent } from "../../format";
import { CreateProjectButton, NoProjectsState } from "../../parts/create_project";
import { buildHref, useLocation } from "../../router";
import { SearchFilter } from "../../ui/controls";
import { PageHeader } from "../../ui/layout";
import { AsyncContent } from "../../ui/states";
import type { Tone } from "../../ui/status";
import { Table, type Column } from "../../ui/table";
import { RelativeTime, RowLink } from "../../ui/text";
import { createNumberColumn } from "../report/cells";
import {
  PENDING_POLL_INTERVAL_MS,
  renderFlakyCost,
  renderListCount,
  renderTestCount,
  renderTimeToFix,
  type ReportKey,
} from "./figure_links";

const STATUS_STYLES: Record<ComparedProject["status"], [LucideIcon, Tone, string]> = {
  failed: [CircleX, "failed", "Red"],
  unreadable: [TriangleAlert, "interrupted", "Cannot be read"],
  unfinished: [CirclePause, "interrupted", "Unfinished run"],
  skipped: [CircleMinus, "skipped", "Skipped run"],
  passed: [CircleCheck, "passed", "Green"],
  no_results: [CircleHelp, "skipped", "No recent results"],
  pending: [CircleDashed, "running", "Loading"],
};

function ProjectCell({ project: { name, status, error, figures } }: { project: ComparedProject }) {
  const [Icon, tone, statusText] = STATUS_STYLES[status];
  const branchText = figures?.default_branch ? ` on ${figures.default_branch}` : "";
  return (
    <span class="line">
      <span class={`status ${tone}`}>
        <Icon />
      </span>
      <span class="grow">
        <RowLink
          name={name}
          href={buildHref("/", { project: name })}
          detail={error ? `${statusText}. ${capitalize(error)}` : statusText + branchText}
        />
      </span>
    </span>
  );
}

function createFigureColumn(
  label: string,
  renderFigure: (figures: ProjectFigures, key: ReportKey) => ComponentChildren,
  visibility?: "wide",
): Column<ComparedProject> {
  const renderCell = ({ name, figures }: ComparedProject) =>
    figures?.last_run_at ? (
      renderFigure(figures, { project: name, start: figures.start, end: figures.end })
    ) : (
      <span class="muted">{MISSING_VALUE}</span>
    );
  return createNumberColumn(label, renderCell, visibility);
}

const COLUMNS: Column<ComparedProject>[] = [
  { label: "Project", class: "main", renderCell: (project) => <ProjectCell project={project} /> },
  createFigureColumn("Tests", ({ tests }, key) => renderTestCount(key, tests), "wide"),
  createFigureColumn(
    "Open failures",
    ({ open_failures }, key) => renderListCount(key, "delivery.oldest_open", open_failures),
    "wide",
  ),
  createFigureColumn("Time to fix", ({ fixes, median_fix_s }, key) =>
    renderTimeToFix(key, fixes, median_fix_s),
  ),
  createFigureColumn("Red time", ({ red_pct }) => formatPercent(red_pct), "wide"),
  createFigureColumn("Flaky cost", ({ flaky, flaky_minutes }, key) =>
    renderFlakyCost(key, flaky, flaky_minutes),
  ),
  createFigureColumn(
    "Last run",
    ({ last_run_at }) => last_run_at && <RelativeTime timestamp={last_run_at} />,
    "wide",
  ),
];

const getPollIntervalMs = ({ items }: ProjectComparison) =>
  items.some(({ status }) => status === "pending") ? PENDING_POLL_INTERVAL_MS : 0;

const ROW_LIMIT = 100;
const MIN_ROW_HEIGHT_PX = 48;

/** Returns the number of rows to render. The first frame has only those that fit the viewport. */
function useRowLimit(): number {
  const [limit, setLimit] = useState(() => Math.ceil(innerHeight / MIN_ROW_HEIGHT_PX));
  useEffect(() => setLimit(ROW_LIMIT), []);
  return Math.min(limit, ROW_LIMIT);
}

function ProjectTable({ projects }: { projects: ComparedProject[] }) {
  const searchText = useLocation().query.q?.toLowerCase() ?? "";
  const rowLimit = useRowLimit();
  const rows = projects.filter(({ name }) => name.toLowerCase().includes(searchText));
  return (
    <>
      <div class="toolbar">
        <SearchFilter label="Search by name" />
        <span class="tally">{formatCount(rows.length, "project")}</span>
      </div>
      <div class="card">
        <Table columns={COLUMNS} rows={rows} limit={rowLimit} emptyState="No project matches." />
      </div>
    </>
  );
}

export function ProjectsPage() {
  const response = useApi<ProjectComparison>(
    "/analytics/projects",
    { project: null },
    getPollIntervalMs,
  );
  const projects = response.data?.items;
  // The same element skips rendering the rows again when only the sidebar's data has changed.
  const content = useMemo(
    () => (projects?.length ? <ProjectTable projects={projects} /> : <NoProjectsState />),
    [projects],
  );
  return (
    <>
      <PageHeader
        title="All projects"
        actions={Boolean(projects?.length) && <CreateProjectButton />}
      >
        The default branch now, red ones first, and the figures of the last 7 days
      </PageHeader>
      <AsyncContent response={response}>{() => content}</AsyncContent>
    </>
  );
}
