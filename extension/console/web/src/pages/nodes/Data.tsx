import { useMemo, useState } from "preact/hooks";
import { isRecord, plural, searchFor, text } from "../../ui/format";
import { Search } from "../../ui/forms";
import { Empty, Facts } from "../../ui/layout";
import { columnsOf, Table } from "../../ui/Table";
import { Time, Value } from "../../ui/values";

const pageSize = 15;

function Cell({ of }: { of: unknown }) {
  if (of === undefined) return null;
  return typeof of === "string" && /^[1-9]\d{3}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/.test(of) ? (
    <Time at={of} />
  ) : (
    <Value of={of} />
  );
}

function Records({ name, records }: { name: string; records: Record<string, unknown>[] }) {
  const [search, setSearch] = useState("");
  const columns = useMemo(
    () =>
      columnsOf(records).map((column) => ({
        ...column,
        cell: (record: Record<string, unknown>) => <Cell of={record[column.title]} />,
      })),
    [records],
  );
  const found = searchFor(search);
  const rows = search ? records.filter((record) => found(Object.values(record).map(text).join(" "))) : records;
  return (
    <>
      {(search || records.length > pageSize) && (
        <div class="toolbar">
          <Search label={`Search ${name}`} value={search} onChange={setSearch} />
          <span class="muted small">{plural(rows.length, "row")}</span>
        </div>
      )}
      <Table columns={columns} rows={rows} pageSize={pageSize} empty={<Empty title="No rows match the search" />} />
    </>
  );
}

/** Whatever an attribute holds or an operation returns, as a card's content. A list of records is a table. */
export function Data({ name, value }: { name: string; value: unknown }) {
  if (value === null || (Array.isArray(value) && value.length === 0)) return <p class="padded muted">Empty.</p>;
  if (Array.isArray(value))
    return <Records name={name} records={value.every(isRecord) ? value : value.map((item) => ({ value: item }))} />;
  if (!isRecord(value))
    return (
      <pre class="padded">
        <Value of={value} />
      </pre>
    );
  return (
    <div class={Object.values(value).every((part) => text(part).length < 30) ? "padded spread" : "padded"}>
      <Facts of={Object.fromEntries(Object.entries(value).map(([key, part]) => [key, <Value key={key} of={part} />]))} />
    </div>
  );
}
