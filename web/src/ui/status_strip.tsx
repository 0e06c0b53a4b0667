import type { Status } from "./status";

export interface Tick {
  status: Status;
  label: string;
  href: string;
}

/** Moves focus between ticks on the arrow keys. The whole strip is a single tab stop. */
function moveFocus(event: KeyboardEvent): void {
  const tick = event.target as Element;
  const siblingsByKey = {
    ArrowLeft: tick.previousElementSibling,
    ArrowRight: tick.nextElementSibling,
  };
  const nextTick = (siblingsByKey as Partial<Record<string, Element | null>>)[event.key];
  if (nextTick instanceof HTMLElement) nextTick.focus();
}

/** Renders `ticks` in chronological order. A tick's height increases with the status severity. */
export function StatusStrip({ ticks, slotCount }: { ticks: Tick[]; slotCount: number }) {
  return (
    <span class="strip" style={{ "--slots": slotCount }} onKeyDown={moveFocus}>
      {ticks.map(({ status, label, href }, index) => (
        <a
          key={href}
          class={status}
          href={href}
          title={label}
          aria-label={label}
          tabIndex={index === ticks.length - 1 ? 0 : -1}
        />
      ))}
    </span>
  );
}
