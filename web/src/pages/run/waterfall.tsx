import { AppWindow, ChevronRight, CircleX, Dot, Globe } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import type { AttemptStep, TestAttempt } from "../../api/schema";
import { formatDuration, formatNumber } from "../../format";
import { PropertyList } from "../../ui/layout";
import { TimelineBar } from "../../ui/timeline_bar";
import { ShowMore } from "../../ui/table";
import { FailureText } from "../../ui/text";

interface WaterfallRow {
  step: AttemptStep;
  depth: number;
  startMs: number;
}

/**
 * Flattens `steps` in pre-order. A step without `offset_ms` starts when its previous sibling ends,
 * or with its parent if it has none.
 */
function layoutSteps(steps: AttemptStep[]): WaterfallRow[] {
  const stepIds = new Set(steps.map(({ id }) => id));
  const childrenByParent = new Map<string | null, AttemptStep[]>();
  for (const step of steps) {
    const parent = step.parent !== null && stepIds.has(step.parent) ? step.parent : null;
    if (!childrenByParent.get(parent)?.push(step)) childrenByParent.set(parent, [step]);
  }
  const buildChildRows = (id: string | null, depth: number, nextStartMs: number): WaterfallRow[] =>
    (childrenByParent.get(id) ?? [])
      .map((step) => {
        const startMs = Math.max(0, step.offset_ms ?? nextStartMs);
        nextStartMs = startMs + step.duration_ms;
        return { step, depth, startMs };
      })
      .sort((a, b) => a.startMs - b.startMs)
      .reverse();
  const rows: WaterfallRow[] = [];
  const rowStack = buildChildRows(null, 0, 0);
  for (let row = rowStack.pop(); row; row = rowStack.pop()) {
    rows.push(row);
    for (const child of buildChildRows(row.step.id, row.depth + 1, row.startMs))
      rowStack.push(child);
  }
  return rows;
}

const ICONS = { step: Dot, other: Dot, http: Globe, browser: AppWindow };
const MAX_INDENT = 10;
const MAX_VISIBLE_STEPS = 300;

interface StepProps {
  row: WaterfallRow;
  totalMs: number;
  open: boolean;
  /** The attempt's stack trace. A step omits its own stack trace if it is identical. */
  stack?: string;
}

function StepRow({ row, totalMs, open, stack }: StepProps) {
  const { name, kind, status, attributes, failure, duration_ms } = row.step;
  const hasFailed = status === "error";
  const Icon = hasFailed ? CircleX : ICONS[kind];
  const hasDetails = attributes.length > 0 || failure !== null;
  const rowContent = (
    <>
      <span class="line" style={{ paddingLeft: `${14 * Math.min(row.depth, MAX_INDENT)}px` }}>
        <Icon role="img" aria-label={hasFailed ? "failed" : kind} />
        <span class="clip" title={name}>
          {name}
        </span>
        {hasDetails && <ChevronRight class="disclosure" />}
      </span>
      <TimelineBar
        startMs={row.startMs}
        durationMs={duration_ms}
        totalMs={totalMs}
        tone={hasFailed ? "failed" : kind}
      />
      <span class="cell">{formatDuration(duration_ms)}</span>
    </>
  );
  const className = `step-line ${hasFailed ? "failed-text" : ""}`;
  if (!hasDetails) return <div class={className}>{rowContent}</div>;
  return (
    <details open={open}>
      <summary class={className}>{rowContent}</summary>
      <div class="stack step-detail">
        {failure && (
          <FailureText failure={failure.stack === stack ? { ...failure, stack: "" } : failure} />
        )}
        {attributes.length > 0 && (
          <PropertyList items={attributes.map(({ name, value }) => [name, value])} />
        )}
      </div>
    </details>
  );
}

export function Waterfall({ attempt: { steps, duration_ms, failure } }: { attempt: TestAttempt }) {
  const rows = useMemo(() => layoutSteps(steps), [steps]);
  const [isExpanded, setExpanded] = useState(false);
  const endMs = rows.reduce(
    (maxEndMs, row) => Math.max(maxEndMs, row.startMs + row.step.duration_ms),
    duration_ms,
  );
  const lastFailedRow = rows.findLast(({ step }) => step.status === "error");
  const visibleRows = rows.filter(
    (row, index) => isExpanded || index < MAX_VISIBLE_STEPS || row.step.status === "error",
  );
  return (
    <>
      <h3>Steps</h3>
      <div class="card waterfall">
        {visibleRows.map((row) => (
          <StepRow
            key={row.step.id}
            row={row}
            totalMs={endMs}
            open={row === lastFailedRow}
            stack={failure?.stack}
          />
        ))}
        {visibleRows.length < rows.length && (
          <ShowMore onClick={() => setExpanded(true)}>
            Show all {formatNumber(rows.length)} steps
          </ShowMore>
        )}
      </div>
    </>
  );
}
