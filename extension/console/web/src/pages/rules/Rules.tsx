import { Download } from "lucide-preact";
import { get, urlOf } from "../../api/client";
import type { RuleSummary } from "../../api/schema";
import { LinkButton } from "../../ui/buttons";
import { amount, bytes, count, searchFor } from "../../ui/format";
import { Search, Segments } from "../../ui/forms";
import { Badge, Card, Empty, Page } from "../../ui/layout";
import { useParameter } from "../../ui/location";
import { Loaded, live, useQuery } from "../../ui/query";
import { type Column, figure, Table } from "../../ui/Table";
import { rulePath } from "../links";
import { NewRuleButton, NoRules } from "../Overview";

export function RuleStatus({ rule }: { rule: RuleSummary }) {
  if (rule.status === "set_aside") return <Badge tone="bad">set aside</Badge>;
  if (rule.status === "paused") return <Badge tone="warn">paused</Badge>;
  if (rule.firing > 0) return <Badge tone="bad">{count(rule.firing)} firing</Badge>;
  return rule.shed > 0 ? <Badge tone="warn">has shed state</Badge> : <Badge tone="good">running</Badge>;
}

export const actionNames = (rule: RuleSummary) => rule.actions.map((action) => action.arguments.call ?? action.to).join(", ");

const source = (rule: RuleSummary) => rule.file?.split(/[/\\]/).at(-1) ?? "console";

const columns: Column<RuleSummary>[] = [
  {
    title: "Rule",
    value: (rule) => rule.name,
    cell: (rule) => (
      <a class="value" href={rulePath(rule.name)}>
        {rule.name}
      </a>
    ),
  },
  { title: "Status", value: (rule) => `${rule.status} ${rule.firing}`, cell: (rule) => <RuleStatus rule={rule} /> },
  { title: "Reads", value: (rule) => rule.reads.join(", ") },
  { title: "Actions", value: actionNames },
  {
    title: "Source",
    value: source,
    cell: (rule) => (
      <span class="muted" title={rule.file}>
        {source(rule)}
      </span>
    ),
  },
  figure("Events/s", (rule) => rule.events_per_second, amount),
  figure("Matches/s", (rule) => rule.matches_per_second, amount),
  figure("Matches", (rule) => rule.matches),
  figure("State", (rule) => rule.state_bytes, bytes),
];

const filters = new Map<string, (rule: RuleSummary) => boolean>([
  ["all", () => true],
  ["firing", (rule) => rule.firing > 0],
  ["not running", (rule) => rule.status !== "running"],
  ["written here", (rule) => rule.origin === "console"],
  ["from files", (rule) => rule.origin === "file"],
]);

export function Rules() {
  const query = useQuery((signal) => get("/rules", {}, signal), [], live);
  const [search, setSearch] = useParameter("q");
  const [filter, setFilter] = useParameter("show", "all");
  const found = searchFor(search);
  const chosen = (rule: RuleSummary) =>
    filters.get(filter)?.(rule) && found([rule.name, source(rule), rule.reads, actionNames(rule)].join(" "));
  const exportable = query.data?.some((rule) => rule.origin === "console");
  return (
    <Page
      title="Rules"
      actions={
        <>
          {exportable && (
            <LinkButton download icon={Download} href={urlOf("/rules.epl", {})}>
              Export
            </LinkButton>
          )}
          <NewRuleButton />
        </>
      }
    >
      <Card>
        <div class="toolbar">
          <Search label="Search rules" value={search} onChange={setSearch} />
          <Segments label="Show" options={[...filters.keys()]} value={filter} onChange={setFilter} />
        </div>
        <Loaded query={query}>
          {(rules) => (
            <Table
              key={search + filter}
              columns={columns}
              rows={rules.filter(chosen)}
              rowKey={(rule) => `${rule.origin} ${rule.name}`}
              sortParameter="sort"
              empty={
                rules.length ? <Empty title="No rules match">Search by name, file, type of event or action.</Empty> : <NoRules />
              }
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
