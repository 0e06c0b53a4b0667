// A virtualized list that scrolls with the page, and fetches and renders only the rows near the
// viewport.
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Page } from "../api/types";
import { useApi } from "../api/hooks";
import { formatNumber } from "../format";
import { appendQuery, type Query } from "../query";
import { Hint, AsyncContent, ErrorState } from "./states";

const ROW_HEIGHT_PX = 38;
const CHUNK_SIZE = 100;
const OVERSCAN_ROWS = 12;
/** The number of rows to prefetch before and after the rendered range. */
const PREFETCH_ROWS = 50;
/** The maximum row count, which keeps the list below the browsers' element height limit. */
const MAX_ROWS = 400_000;
/** The delay before a chunk is fetched, which skips the chunks unmounted by fast scrolling. */
const FETCH_DEBOUNCE_MS = 50;

const formatRowHeight = (rowCount: number) => `${rowCount * ROW_HEIGHT_PX}px`;

interface ListProps<T> {
  path: string;
  query: Query;
  renderHeader: (total: number) => ComponentChildren;
  renderRow: (item: T) => ComponentChildren;
  emptyState: ComponentChildren;
}

export function VirtualList<T>(props: ListProps<T>) {
  const firstPageResponse = useApi<Page<T>>(props.path, { ...props.query, limit: CHUNK_SIZE });
  return (
    <AsyncContent response={firstPageResponse}>
      {(page) => (page.total ? <VirtualRows {...props} firstPage={page} /> : props.emptyState)}
    </AsyncContent>
  );
}

function useVisibleRows(total: number) {
  const listRef = useRef<HTMLUListElement>(null);
  const [startIndex, setStartIndex] = useState(0);
  const [rowCount, setRowCount] = useState(0);
  useLayoutEffect(() => {
    const measureViewport = () => {
      const top = listRef.current?.getBoundingClientRect().top ?? 0;
      setStartIndex(Math.max(0, Math.floor(-top / ROW_HEIGHT_PX) - OVERSCAN_ROWS));
      setRowCount(Math.ceil(innerHeight / ROW_HEIGHT_PX) + 2 * OVERSCAN_ROWS);
    };
    const abortController = new AbortController();
    addEventListener("scroll", measureViewport, { signal: abortController.signal });
    addEventListener("resize", measureViewport, { signal: abortController.signal });
    measureViewport();
    return () => abortController.abort();
  }, [total]);
  return { list: listRef, start: startIndex, end: Math.min(total, startIndex + rowCount) };
}

function VirtualRows<T>(props: ListProps<T> & { firstPage: Page<T> }) {
  const total = Math.min(props.firstPage.total, MAX_ROWS);
  const { list: listRef, start: startIndex, end: endIndex } = useVisibleRows(total);
  const chunks = [];
  const fromIndex = Math.max(0, startIndex - PREFETCH_ROWS);
  for (
    let offset = fromIndex - (fromIndex % CHUNK_SIZE);
    offset < Math.min(total, endIndex + PREFETCH_ROWS);
    offset += CHUNK_SIZE
  ) {
    const key = offset && appendQuery(String(offset), props.query);
    chunks.push(
      <Chunk key={key} {...props} offset={offset} startIndex={startIndex} endIndex={endIndex} />,
    );
  }
  return (
    <>
      <div class="list-row list-header">{props.renderHeader(props.firstPage.total)}</div>
      <ul class="virtual" ref={listRef} style={{ height: formatRowHeight(total) }}>
        {chunks}
      </ul>
      {total < props.firstPage.total && (
        <Hint>Search to see beyond the first {formatNumber(total)}.</Hint>
      )}
    </>
  );
}

interface ChunkProps<T> extends ListProps<T> {
  firstPage: Page<T>;
  offset: number;
  startIndex: number;
  endIndex: number;
}

function Chunk<T>({
  path,
  query,
  renderRow,
  firstPage,
  offset,
  startIndex,
  endIndex,
}: ChunkProps<T>) {
  const [isFetchEnabled, setFetchEnabled] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setFetchEnabled(true), FETCH_DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, []);
  const { data, error, retry } = useApi<Page<T>>(offset && isFetchEnabled ? path : null, {
    ...query,
    limit: CHUNK_SIZE,
    cursor: offset,
  });
  const fromIndex = Math.max(startIndex, offset);
  const toIndex = Math.min(endIndex, offset + CHUNK_SIZE);
  if (error && fromIndex < toIndex) {
    return (
      <li style={{ top: formatRowHeight(fromIndex + OVERSCAN_ROWS) }}>
        <ErrorState error={error} retry={retry} />
      </li>
    );
  }
  const items = (offset ? data : firstPage)?.items;
  const rows = [];
  for (let index = fromIndex; index < toIndex; index++) {
    const item = items?.[index - offset];
    rows.push(
      <Row key={index} index={index} total={firstPage.total} item={item} renderRow={renderRow} />,
    );
  }
  return <>{rows}</>;
}

interface RowProps<T> extends Pick<ListProps<T>, "renderRow"> {
  index: number;
  total: number;
  item?: T;
}

/** Renders one row. It is memoized because scrolling re-renders the list on every frame. */
function Row<T>({ index, total, item, renderRow }: RowProps<T>) {
  return useMemo(
    () => (
      <li
        style={{ top: formatRowHeight(index), height: formatRowHeight(1) }}
        aria-posinset={index + 1}
        aria-setsize={total}
      >
        {item ? renderRow(item) : <div class="list-row pending" />}
      </li>
    ),
    [index, total, item, renderRow],
  );
}
