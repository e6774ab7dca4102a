import { Plus, X } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Dataset } from "../../api/schema";
import { Button } from "../../ui/buttons";
import { localTime } from "../../ui/format";
import { Search, Segments, Select } from "../../ui/forms";
import { Card } from "../../ui/layout";
import { useParameter, useSetParameters } from "../../ui/location";
import { type Selection, usualRange } from "./selection";

const operators = ["=", "!=", "<", "<=", ">", ">=", ["~", "contains"]] as const;

function Conditions({ selection: { columns, filter } }: { selection: Selection }) {
  const set = useSetParameters();
  const [[column, operator, value], setParts] = useState(["", "=", ""]);
  const add = (event: Event) => {
    event.preventDefault();
    set({ where: [...new Set([...filter.where, `${column}${operator}${value}`])].join("\n") });
    setParts(["", "=", ""]);
  };
  return (
    <form class="row" onSubmit={add}>
      {filter.where.map((condition) => (
        <Button
          key={condition}
          label={`Remove ${condition}`}
          onClick={() => set({ where: filter.where.filter((other) => other !== condition).join("\n") })}
        >
          <code>{condition}</code>
          <X />
        </Button>
      ))}
      {columns.length > 0 && (
        <Select
          label="Column"
          options={[["", "Filter by a column"], ...columns.map(({ name }) => name)]}
          value={column}
          onChange={(name) => setParts([name, operator, value])}
        />
      )}
      {column && (
        <>
          <Select label="Comparison" options={operators} value={operator} onChange={(sign) => setParts([column, sign, value])} />
          <input
            aria-label="Value"
            placeholder="Value"
            size={12}
            value={value}
            onInput={(event) => setParts([column, operator, event.currentTarget.value])}
          />
          <Button submit icon={Plus}>
            Add
          </Button>
        </>
      )}
    </form>
  );
}

/** A range is how long ago it starts, or two times in milliseconds. */
function Range() {
  const set = useSetParameters();
  const [from] = useParameter("from", usualRange);
  const [until] = useParameter("until");
  const custom = /^\d+$/.test(from);
  const choose = (range: string) =>
    set(
      range === "custom"
        ? { from: String(Date.now() - 3_600_000), until: String(Date.now()) }
        : { from: range, until: undefined },
    );
  const bound = (label: string, name: string, value: string) => (
    <input
      type="datetime-local"
      step={1}
      aria-label={label}
      value={value && localTime(Number(value)).slice(0, 19).replace(" ", "T")}
      onChange={({ currentTarget }) =>
        Date.parse(currentTarget.value) > 0 && set({ [name]: String(Date.parse(currentTarget.value)) })
      }
    />
  );
  return (
    <div class="row">
      <Segments
        label="Time"
        options={["15m", "1h", "6h", "24h", "7d", "all", "custom"]}
        value={custom ? "custom" : from}
        onChange={choose}
      />
      {custom && (
        <>
          {bound("From", "from", from)} to {bound("Until", "until", until)}
        </>
      )}
    </div>
  );
}

export function Filters({ datasets, selection }: { datasets: Dataset[]; selection: Selection }) {
  const set = useSetParameters();
  const [search, setSearch] = useParameter("q");
  const { dataset, filter } = selection;
  const afresh = { where: undefined, column: undefined, function: undefined, by: undefined };
  const chooseDataset = (index: string) => {
    const { exporter, table } = datasets[Number(index)] ?? {};
    set({ ...afresh, exporter, table: table || "*", rule: undefined, severity: undefined });
  };
  const rules = new Set([...(dataset?.rules.map(({ name }) => name) ?? []), ...(filter.rule ? [filter.rule] : [])]);
  return (
    <Card>
      <div class="stack tight padded">
        <div class="row">
          <Search label="Search messages and columns" value={search} onChange={setSearch} />
          {datasets.length > 1 && (
            <Select
              label="Table"
              options={datasets.map(
                ({ exporter, table }, index) => [String(index), `${exporter}: ${table || "the general table"}`] as const,
              )}
              value={String(dataset && datasets.indexOf(dataset))}
              onChange={chooseDataset}
            />
          )}
          {!filter.table && (
            <>
              <Select
                label="Rule"
                options={[["", "Every rule"], ...rules]}
                value={filter.rule ?? ""}
                onChange={(rule) => set({ ...afresh, rule })}
              />
              <Select
                label="Severity"
                options={[["", "Any severity"], "fatal", "error", "warn", "info", "debug", "trace"]}
                value={filter.severity ?? ""}
                onChange={(severity) => set({ severity })}
              />
            </>
          )}
          <Conditions key={`${filter.table} ${filter.rule}`} selection={selection} />
        </div>
        <Range />
      </div>
    </Card>
  );
}
