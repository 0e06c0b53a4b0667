// Keyboard shortcuts: "/" and Ctrl-K open the search dialog; "j" and "k" move focus between the
// rows of the page or the open dialog.
function moveRowFocus(step: number): void {
  const scope = document.querySelector("dialog[open]") ?? document;
  const rows = [...scope.querySelectorAll<HTMLElement>("[data-row]")];
  const focusedIndex = rows.findIndex((row) => row === document.activeElement);
  const nextRow =
    focusedIndex < 0
      ? rows.find((row) => row.getBoundingClientRect().top >= 0)
      : rows[focusedIndex + step];
  nextRow?.focus();
}

const openSearch = () => document.getElementById("open-search")?.click();

function getShortcutHandler(event: KeyboardEvent): (() => void) | undefined {
  if (event.metaKey || event.ctrlKey) return event.key === "k" ? openSearch : undefined;
  const target = event.target as Element;
  const isInSearch = target.matches("dialog .search-box input, dialog .search-results a");
  if (isInSearch && event.key === "ArrowDown") return () => moveRowFocus(1);
  if (isInSearch && event.key === "ArrowUp") return () => moveRowFocus(-1);
  if (event.altKey || target.matches("input, select, textarea")) return undefined;
  if (event.key === "j") return () => moveRowFocus(1);
  if (event.key === "k") return () => moveRowFocus(-1);
  return event.key === "/" ? openSearch : undefined;
}

export function startShortcuts(): void {
  addEventListener("keydown", (event) => {
    const runShortcut = getShortcutHandler(event);
    if (!runShortcut) return;
    event.preventDefault();
    runShortcut();
  });
}
