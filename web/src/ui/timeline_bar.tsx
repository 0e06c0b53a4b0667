interface TimelineBarProps {
  startMs: number;
  durationMs: number;
  /** The duration of the whole timeline, in milliseconds. */
  totalMs: number;
  tone: string;
}

/** Renders the interval of `durationMs` from `startMs` as a bar on a timeline. */
export function TimelineBar({ startMs, durationMs, totalMs, tone }: TimelineBarProps) {
  const toPercentage = (value: number) => `${(100 * value) / (totalMs || 1)}%`;
  return (
    <span class="span-track" aria-hidden>
      <i class={tone} style={{ left: toPercentage(startMs), width: toPercentage(durationMs) }} />
    </span>
  );
}
