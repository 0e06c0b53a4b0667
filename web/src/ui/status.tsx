import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CirclePause,
  CircleX,
  ShieldOff,
  Zap,
  type LucideIcon,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { TestCounts } from "../api/schema";
import type { RunStatus, Verdict } from "../api/types";
import { capitalize, formatNumber } from "../format";

export type Status = Verdict | RunStatus;
export const VERDICTS: Verdict[] = ["failed", "flaky", "passed", "skipped"];

const ICONS: Record<Status, LucideIcon> = {
  passed: CircleCheck,
  failed: CircleX,
  flaky: Zap,
  skipped: CircleMinus,
  running: CircleDashed,
  interrupted: CirclePause,
  cancelled: Ban,
};

/** Renders a distinct icon for each status, so that color is never the only indicator. */
export function StatusIcon({ status }: { status: Status }) {
  const Icon = ICONS[status];
  return (
    <span class={`status ${status}`} role="img" aria-label={status} title={capitalize(status)}>
      <Icon />
    </span>
  );
}

export type Tone = Status | "accent" | "plain";

interface BadgeProps {
  tone?: Tone;
  title?: string;
  children: ComponentChildren;
}

export function Badge({ tone = "plain", title, children }: BadgeProps) {
  return (
    <span class={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

export function StatusBadge({ status }: { status: Status }) {
  const Icon = ICONS[status];
  return (
    <Badge tone={status}>
      <Icon />
      {capitalize(status)}
    </Badge>
  );
}

// Most runs have passed tests, so listing that count first aligns the counts across rows.
const COUNT_ORDER: Verdict[] = ["passed", "failed", "flaky", "skipped"];
const QUARANTINED_LABEL = "failed in quarantine";

/** Renders each non-zero verdict count with its status icon. */
export function CountList({ counts, quarantined }: { counts: TestCounts; quarantined?: boolean }) {
  return (
    <span class={`counts ${quarantined ? "excused" : ""}`}>
      {COUNT_ORDER.filter((verdict) => counts[verdict]).map((verdict) => (
        <span key={verdict} class={`count-${verdict}`}>
          {verdict === "failed" && quarantined ? (
            <span
              class="status accent"
              role="img"
              aria-label={QUARANTINED_LABEL}
              title={capitalize(QUARANTINED_LABEL)}
            >
              <ShieldOff />
            </span>
          ) : (
            <StatusIcon status={verdict} />
          )}
          {formatNumber(counts[verdict])}
        </span>
      ))}
      {!counts.tests && <span class="muted">No tests</span>}
    </span>
  );
}
