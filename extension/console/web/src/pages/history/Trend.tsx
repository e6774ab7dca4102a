import { get } from "../../api/client";
import { Chart } from "../../ui/Chart";
import { count, duration, plural } from "../../ui/format";
import { Select } from "../../ui/forms";
import { Card, Empty } from "../../ui/layout";
import { useParameter, useSetParameters } from "../../ui/location";
import { Loaded, useQuery } from "../../ui/query";
import type { Selection } from "./selection";

const functions = ["avg", "min", "max", "sum"] as const;

export function Trend({ selection: { filter, columns }, round }: { selection: Selection; round: number }) {
  const set = useSetParameters();
  const [column, setColumn] = useParameter("column");
  const [chosen, setFunction] = useParameter("function", "avg");
  const [by, setBy] = useParameter("by");
  const parameters = {
    ...filter,
    column,
    function: column ? functions.find((name) => name === chosen) : undefined,
    group_by: by,
  };
  const query = useQuery((signal) => get("/history/chart", parameters, signal), [parameters, round]);
  const numbers = columns.filter(({ type }) => /^(int|long|double)$/.test(type)).map(({ name }) => name);
  const groups = [
    ...(filter.table ? [] : [["reflex.rule", "by rule"] as const]),
    ...columns.map(({ name }) => [name, `by ${name}`] as const),
  ];
  const label = column ? `${chosen}(${column})` : "matches";
  const chart = query.data;
  return (
    <Card
      title={
        chart?.total ? (
          <>
            {plural(chart.total, "match", "matches")}{" "}
            <span class="muted small">in steps of {duration(chart.step_seconds)}; drag to zoom</span>
          </>
        ) : (
          "Over time"
        )
      }
      actions={
        <>
          {column && <Select label="Function" options={functions} value={chosen} onChange={setFunction} />}
          <Select label="Chart" options={[["", "count"], ...numbers]} value={column} onChange={setColumn} />
          <Select label="Series" options={[["", "as one series"], ...groups]} value={by} onChange={setBy} />
        </>
      }
    >
      <Loaded query={query}>
        {({ times, series, total, omitted, step_seconds }) =>
          total === 0 ? (
            <Empty title="Nothing to chart" />
          ) : (
            <>
              <Chart
                label={`${label} over time`}
                // One more step makes room for the last bar.
                times={[...times, (times.at(-1) ?? 0) + 1000 * step_seconds]}
                series={series.map(({ name, values }) => ({
                  label: by ? name || "(none)" : label,
                  values: [...values, null],
                  shape: column || by ? undefined : "bars",
                }))}
                onSelect={(from, until) => set({ from: from.toFixed(), until: until.toFixed() })}
              />
              {omitted > 0 && <p class="pager">{count(omitted)} more series, with fewer matches, are left out.</p>}
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
