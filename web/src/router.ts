// The URL stores all navigation state. A static export has no server-side routing, so it stores the
// route in the URL fragment.
import { staticExportKind } from "./api/static_export";
import { parseUrl, appendQuery, type Query, type ParsedUrl } from "./query";
import { Signal, useSignal } from "./signal";

const locationChanged = new Signal();

let lastLocation: { url: string; parsedUrl: ParsedUrl } | undefined;

/** Returns the current route, which callers must not modify. Every link on a page reads it. */
export function getLocation(): ParsedUrl {
  const url = staticExportKind ? location.hash.slice(1) : location.pathname + location.search;
  if (lastLocation?.url !== url) lastLocation = { url, parsedUrl: parseUrl(url) };
  return lastLocation.parsedUrl;
}

export function useLocation(): ParsedUrl {
  useSignal(locationChanged);
  return getLocation();
}

/** Returns the URL of `path` with `query` in the current project. */
export function buildHref(path: string, query: Query = {}): string {
  return (
    (staticExportKind ? "#" : "") +
    appendQuery(path, { project: getLocation().query.project, ...query })
  );
}

/** Returns the current URL with `changes` merged into its query parameters. */
export function updateHref(changes: Query): string {
  const { path, query } = getLocation();
  return buildHref(path, { ...query, ...changes });
}

export const buildRunHref = (id: number, query?: Query) => buildHref(`/runs/${id}`, query);
export const buildTestHref = (id: number) => buildHref(`/tests/${id}`);
export const buildCycleHref = (name: string) => buildHref(`/cycles/${encodeURIComponent(name)}`);

export function navigate(url: string, historyMode: "push" | "replace" = "push"): void {
  const previousPath = getLocation().path;
  if (historyMode === "push") history.pushState(null, "", url);
  else history.replaceState(null, "", url);
  if (getLocation().path !== previousPath) scrollTo(0, 0);
  locationChanged.emit();
}

/** Merges `changes` into the query parameters, replacing the current browser history entry. */
export const setQuery = (changes: Query) => navigate(updateHref(changes), "replace");

function handleLinkClick(event: MouseEvent): void {
  const hasModifier =
    event.button || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  if (hasModifier || event.defaultPrevented || !link || link.target) return;
  const url = link.getAttribute("href") ?? "";
  if (link.hasAttribute("download") || !url.startsWith(staticExportKind ? "#" : "/")) return;
  event.preventDefault();
  navigate(url);
}

export function startRouter(): void {
  addEventListener("popstate", () => locationChanged.emit());
  document.addEventListener("click", handleLinkClick);
}
