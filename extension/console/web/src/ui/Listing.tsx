import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { Search } from "./forms";
import { Card, Empty } from "./layout";
import { useParameter } from "./location";
import { Loaded, live, useQuery, useSettled } from "./query";
import { type Column, Pager, Table } from "./Table";

const limit = 50;

interface Props<Row> {
  /** What the rows are, in the plural. */
  noun: string;
  load: (page: { q: string; offset: number; limit: number }, signal: AbortSignal) => Promise<{ items: Row[]; total: number }>;
  /** Whatever else `load` depends on. */
  of?: unknown;
  /** When this changes, the same page is asked for at once. */
  changes?: unknown;
  columns: Column<Row>[];
  rowKey?: (row: Row) => string;
  toolbar?: ComponentChildren;
  empty: ComponentChildren;
}

/** A list of any length, which the collector searches and gives a page at a time, in its own order. */
export function Listing<Row>({ noun, load, of, changes, columns, rowKey, toolbar, empty }: Props<Row>) {
  const [search, setSearch] = useParameter("q");
  const q = useSettled(search);
  const choice = JSON.stringify([q, of]);
  const [place, setPlace] = useState({ choice, offset: 0 });
  const offset = place.choice === choice ? place.offset : 0;
  const query = useQuery((signal) => load({ q, offset, limit }, signal), [choice, offset, changes], live);
  // The last page stays until the next has come, so the pager keeps its place and its focus.
  const last = useRef(query.data);
  last.current = query.data ?? last.current;
  const unsorted = columns.map((column) => ({ ...column, sorts: false }));
  return (
    <Card>
      <div class="toolbar">
        <Search label={`Search ${noun}`} value={search} onChange={setSearch} />
        {toolbar}
      </div>
      <Loaded query={{ ...query, data: last.current }}>
        {({ items, total }) => (
          <>
            <Table
              columns={unsorted}
              rows={items}
              rowKey={rowKey}
              empty={q ? <Empty title={`No ${noun} match the search`} /> : total === 0 && empty}
            />
            <Pager start={offset} size={limit} total={total} onChange={(start) => setPlace({ choice, offset: start })} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
