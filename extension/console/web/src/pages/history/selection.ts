import { useLocation } from "preact-iso";
import type { Column, Dataset } from "../../api/schema";
import { useSettled } from "../../ui/query";

export const usualRange = "24h";

/** What the URL chooses of the stored matches. Its `where` has a condition on each line, and the general table is `*`. */
export function useSelection(datasets: Dataset[]) {
  const { query } = useLocation();
  const { exporter = datasets[0]?.exporter, table, rule, severity, from = usualRange, until } = query;
  const there = datasets.filter((other) => other.exporter === exporter);
  const written = there.find(({ rules }) => rules.some(({ name }) => !rule || name === rule));
  const dataset = (table === undefined ? written : there.find((other) => (other.table || "*") === table)) ?? there[0];
  const rules = dataset?.rules.filter(({ name }) => !rule || name === rule) ?? [];
  const columns: Column[] = [...new Map(rules.flatMap((one) => one.columns).map((column) => [column.name, column])).values()];
  const where = query.where?.split("\n") ?? [];
  const q = useSettled(query.q, 400);
  return {
    dataset,
    columns,
    filter: { exporter, table: dataset?.table, rule, severity, from: from === "all" ? undefined : from, until, q, where },
  };
}

export type Selection = ReturnType<typeof useSelection>;
