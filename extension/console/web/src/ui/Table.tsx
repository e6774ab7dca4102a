import { ArrowDown, ArrowUp, ChevronLeft, ChevronRight } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./buttons";
import { count, text } from "./format";
import { useParameter } from "./location";
import { Value } from "./values";

export interface Column<Row> {
  title: string;
  /** What the column sorts by, and shows unless it has a cell. */
  value?: (row: Row) => unknown;
  cell?: (row: Row) => ComponentChildren;
  /** Numbers align right and sort greatest first; wide columns wrap and take the spare room. */
  kind?: "number" | "wide";
  /** False where the rows are only a part of the list. */
  sorts?: boolean;
}

interface Props<Row> {
  columns: Column<Row>[];
  rows: readonly Row[];
  rowKey?: (row: Row) => string | number;
  empty: ComponentChildren;
  /** The URL parameter that keeps the order, so that links carry it. */
  sortParameter?: string;
  pageSize?: number;
}

const collator = new Intl.Collator("en", { numeric: true });

/** The order is a column's title, after a minus sign if it descends. Rows without a value come last. */
function sorted<Row>(rows: readonly Row[], columns: Column<Row>[], order: string): readonly Row[] {
  const sign = order.startsWith("-") ? -1 : 1;
  const value = columns.find((column) => column.title === order.replace(/^-/, ""))?.value;
  if (!value) return rows;
  return rows.toSorted((first, second) => {
    const [a, b] = [value(first) ?? null, value(second) ?? null];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return sign * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(text(a), text(b)));
  });
}

/** Sorts all of its rows and draws one page of them, so it copes with tens of thousands. */
export function Table<Row>({ columns, rows, rowKey, empty, sortParameter, pageSize = 50 }: Props<Row>) {
  const [local, shared] = [useState(""), useParameter(sortParameter ?? "")];
  const [order, setOrder] = sortParameter ? shared : local;
  const [wanted, setPage] = useState(0);
  if (rows.length === 0) return <>{empty}</>;

  const page = Math.min(wanted, Math.ceil(rows.length / pageSize) - 1);
  const start = page * pageSize;
  const shown = sorted(rows, columns, order).slice(start, start + pageSize);

  const heading = ({ title, value, kind, sorts = true }: Column<Row>) => {
    const direction = !value ? undefined : order === title ? "ascending" : order === `-${title}` ? "descending" : undefined;
    const sort = () => {
      setOrder((direction ? direction === "ascending" : kind === "number") ? `-${title}` : title);
      setPage(0);
    };
    return (
      <th key={title} scope="col" class={kind} aria-sort={direction}>
        {value && sorts ? (
          <button type="button" onClick={sort}>
            {title}
            {direction && (direction === "ascending" ? <ArrowUp /> : <ArrowDown />)}
          </button>
        ) : (
          title
        )}
      </th>
    );
  };

  return (
    <>
      <div class="table">
        <table>
          <thead>
            <tr>{columns.map(heading)}</tr>
          </thead>
          <tbody>
            {shown.map((row, index) => (
              <tr key={rowKey?.(row) ?? start + index}>
                {columns.map(({ title, value, cell, kind }) => (
                  <td key={title} class={kind} data-title={title}>
                    {cell ? cell(row) : <Value of={value?.(row)} />}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <Pager start={start} size={pageSize} total={rows.length} onChange={(next) => setPage(next / pageSize)} />
    </>
  );
}

export function Pager({
  start,
  size,
  total,
  onChange,
}: {
  start: number;
  size: number;
  total: number;
  onChange: (start: number) => void;
}) {
  if (start === 0 && total <= size) return null;
  return (
    <div class="pager">
      {count(Math.min(start + 1, total))}–{count(Math.min(start + size, total))} of {count(total)}
      <Button
        kind="quiet"
        icon={ChevronLeft}
        label="Previous page"
        disabled={start === 0}
        onClick={() => onChange(start - size)}
      />
      <Button
        kind="quiet"
        icon={ChevronRight}
        label="Next page"
        disabled={start + size >= total}
        onClick={() => onChange(start + size)}
      />
    </div>
  );
}

/** A column for each property that any of the records has. */
export function columnsOf(records: readonly Record<string, unknown>[]): Column<Record<string, unknown>>[] {
  return [...new Set(records.flatMap(Object.keys))].map((name) => ({
    title: name,
    value: (record) => record[name],
    kind: records.some((record) => typeof record[name] === "number") ? "number" : undefined,
  }));
}

/** A column of numbers, in which zeros recede. */
export function figure<Row>(title: string, value: (row: Row) => number, format = count): Column<Row> {
  return {
    title,
    value,
    kind: "number",
    cell: (row) => <span class={value(row) === 0 ? "muted" : undefined}>{format(value(row))}</span>,
  };
}
