import { useCallback, useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Query } from "../query";
import { useSignal } from "../signal";
import { dataChanged, getJson, hasPendingReads, buildRequestUrl } from "./client";
import { ApiError } from "./error";
import { staticExportKind } from "./static_export";

export interface ApiResponse<T> {
  data?: T;
  error?: ApiError;
  /** True if `data` is the response to the previous query parameters. */
  stale: boolean;
  retry: () => void;
}

/** LRU cache of responses by URL. A cached response is rendered while it is revalidated. */
const responseCache = new Map<string, unknown>();
const MAX_CACHE_ENTRIES = 100;
dataChanged.subscribe(() => responseCache.clear());

function cacheResponse(url: string, data: unknown): void {
  responseCache.delete(url);
  responseCache.set(url, data);
  if (responseCache.size > MAX_CACHE_ENTRIES)
    responseCache.delete(responseCache.keys().next().value ?? "");
}

const toApiError = (error: unknown) =>
  error instanceof ApiError ? error : new ApiError(0, String(error));

interface RequestState<T> {
  path?: string | null;
  url?: string;
  data?: T;
  error?: ApiError;
}

/**
 * Fetches `path` and refetches it on each `dataChanged`. A null `path` disables the request.
 * `getRefreshIntervalMs` returns the polling interval for a visible page; 0 disables polling.
 */
export function useApi<T>(
  path: string | null,
  query?: Query,
  getRefreshIntervalMs: (data: T) => number = () => 0,
): ApiResponse<T> {
  const url = path === null ? "" : buildRequestUrl(path, query);
  const writeCount = useSignal(dataChanged);
  const [retryCount, setRetryCount] = useState(0);
  const [state, setState] = useState<RequestState<T>>({});
  const retry = useCallback(() => setRetryCount((count) => count + 1), []);

  useLayoutEffect(() => {
    if (!url) return;
    // A cached response must stay on the page if the cache is cleared during its revalidation.
    const cachedData = responseCache.get(url) as T | undefined;
    if (cachedData !== undefined)
      setState((previousState) =>
        previousState.url === url ? previousState : { path, url, data: cachedData },
      );
    const controller = new AbortController();
    const { signal } = controller;
    getJson(url, signal).then(
      (data) => {
        if (signal.aborted) return;
        cacheResponse(url, data);
        setState({ path, url, data: data as T });
      },
      (reason: unknown) => {
        if (signal.aborted) return;
        const error = toApiError(reason);
        // A retryable error keeps the previous data, so polling continues.
        const shouldKeepData = (previousState: RequestState<T>) =>
          previousState.url === url && error.isRetryable;
        setState((previousState) => ({
          path,
          url,
          error,
          data: shouldKeepData(previousState) ? previousState.data : undefined,
        }));
      },
    );
    return () => controller.abort();
  }, [path, url, writeCount, retryCount]);

  const isCurrent = state.url === url;
  const refreshIntervalMs =
    isCurrent && state.data && !staticExportKind ? getRefreshIntervalMs(state.data) : 0;
  useEffect(() => {
    if (!refreshIntervalMs) return;
    const timer = setInterval(() => {
      // Waiting for other reads keeps frequent changes from aborting a slow one again and again.
      if (document.hidden || hasPendingReads()) return;
      clearInterval(timer);
      retry();
    }, refreshIntervalMs);
    return () => clearInterval(timer);
  }, [refreshIntervalMs, state, retry]);

  if (isCurrent) return { data: state.data, error: state.error, stale: false, retry };
  if (responseCache.has(url)) return { data: responseCache.get(url) as T, stale: false, retry };
  return { data: state.path === path ? state.data : undefined, stale: true, retry };
}

export interface Mutation {
  run: (operation: () => Promise<unknown>) => void;
  isPending: boolean;
  error?: ApiError;
}

/** Tracks the pending state and the error of a write request. */
export function useMutation(): Mutation {
  const [state, setState] = useState<Omit<Mutation, "run">>({ isPending: false });
  const run: Mutation["run"] = (operation) => {
    setState({ isPending: true });
    operation().then(
      () => setState({ isPending: false }),
      (reason: unknown) => setState({ isPending: false, error: toApiError(reason) }),
    );
  };
  return { ...state, run };
}
