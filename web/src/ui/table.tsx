import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { formatNumber } from "../format";
import { Hint } from "./states";

export interface Column<T> {
  label: string;
  renderCell: (row: T) => ComponentChildren;
  /**
   * The CSS class: `main` fills the remaining width, `number` aligns right, `wide` is hidden on
   * narrow viewports, and `actions` contains buttons.
   */
  class?: "main" | "main wide" | "number" | "number wide" | "wide" | "actions";
}

interface TableProps<T> {
  columns: Column<T>[];
  rows: T[];
  /** The content to render if `rows` is empty. */
  emptyState: ComponentChildren;
  /** The number of rows to render initially. */
  limit?: number;
}

/** Forwards a click on a row to the row's `data-row` link. */
function handleRowClick(event: MouseEvent & { currentTarget: HTMLElement }): void {
  const target = event.target as Element;
  if (target.closest("a, button, select, dialog") || getSelection()?.toString()) return;
  event.currentTarget.querySelector<HTMLElement>("[data-row]")?.click();
}

const ROW_INCREMENT = 100;

export function Table<T>({ columns, rows, emptyState, limit = Infinity }: TableProps<T>) {
  const [extraRowCount, setExtraRowCount] = useState(0);
  if (!rows.length) return <Hint>{emptyState}</Hint>;
  const hiddenRowCount = rows.length - limit - extraRowCount;
  return (
    <>
      <div class="table">
        <table>
          <thead class={columns.length === 1 ? "visually-hidden" : ""}>
            <tr>
              {columns.map((column) => (
                <th key={column.label} class={column.class} scope="col">
                  {column.class === "actions" ? (
                    <span class="visually-hidden">{column.label}</span>
                  ) : (
                    column.label
                  )}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, limit + extraRowCount).map((row, index) => (
              <tr key={index} onClick={handleRowClick}>
                {columns.map((column) => (
                  <td key={column.label} class={column.class}>
                    {column.renderCell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {hiddenRowCount > 0 && (
        <ShowMore onClick={() => setExtraRowCount(extraRowCount + ROW_INCREMENT)}>
          Show {formatNumber(Math.min(hiddenRowCount, ROW_INCREMENT))} more
        </ShowMore>
      )}
    </>
  );
}

export function ShowMore(props: { onClick: () => void; children: ComponentChildren }) {
  return <button class="show-more" {...props} />;
}
