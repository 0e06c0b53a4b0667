export interface Bar {
  label: string;
  value: number;
  /** The text to display for `value`. */
  formattedValue: string;
  color: string;
  href?: string;
}

/** Renders labelled horizontal bars whose width is `value / max`. */
export function BarList({ bars, max }: { bars: Bar[]; max: number }) {
  return (
    <div class="bars">
      {bars.map(({ label, value, formattedValue, color, href }) => {
        const RowTag = href ? "a" : "div";
        const width = `${(100 * value) / max}%`;
        return (
          <RowTag key={label} href={href}>
            <span class="clip" title={label}>
              {label}
            </span>
            <span class="track">
              {value > 0 && <i style={{ width, background: `var(--${color})` }} />}
            </span>
            <b>{formattedValue}</b>
          </RowTag>
        );
      })}
    </div>
  );
}

/** Renders proportional segments. It is `aria-hidden`, so the caller must render the values. */
export function StackedBar({ segments }: { segments: Pick<Bar, "value" | "color">[] }) {
  return (
    <div class="stacked-bar" aria-hidden>
      {segments
        .filter(({ value }) => value)
        .map(({ value, color }) => (
          <i key={color} style={{ flexGrow: String(value), background: `var(--${color})` }} />
        ))}
    </div>
  );
}
