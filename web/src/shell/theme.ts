export type Theme = "system" | "light" | "dark";
const STORAGE_KEY = "testscope-theme";

/**
 * Calls `operation` with `localStorage`. Returns null if access throws, as it does in sandboxed
 * frames and some private windows.
 */
function accessStorage<T>(operation: (storage: Storage) => T): T | null {
  try {
    return operation(localStorage);
  } catch {
    return null;
  }
}

export function loadTheme(): Theme {
  const storedValue = accessStorage((storage) => storage.getItem(STORAGE_KEY));
  return storedValue === "light" || storedValue === "dark" ? storedValue : "system";
}

export function applyTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
  accessStorage((storage) => storage.setItem(STORAGE_KEY, theme));
}
