import { get } from "../../api/client";
import type { WaitingItem } from "../../api/schema";
import { duration } from "../../ui/format";
import { Search } from "../../ui/forms";
import { Badge, Card, Empty, type Tone } from "../../ui/layout";
import { useParameter } from "../../ui/location";
import { Loaded, live, useQuery, useSettled } from "../../ui/query";
import { type Column, figure, Table } from "../../ui/Table";
import { Pairs, Time } from "../../ui/values";

const tones: Record<string, Tone> = { partial: "info", pending: "warn", firing: "bad" };

function columns(clock: string, items: WaitingItem[]): Column<WaitingItem>[] {
  const due = (until: string) => (
    <>
      <Time at={until} /> <span class="muted">in {duration(Math.max(0, Date.parse(until) - Date.parse(clock)) / 1000)}</span>
    </>
  );
  return [
    { title: "Kind", value: (item) => item.kind, cell: (item) => <Badge tone={tones[item.kind]}>{item.kind}</Badge> },
    { title: "Key", kind: "wide", value: (item) => item.key, cell: (item) => <Pairs of={item.key} /> },
    { title: "Waits for", cell: (item) => <code class="value">{item.awaits.join("\n")}</code> },
    ...(items.some((item) => item.events) ? [figure<WaitingItem>("Events", (item) => item.events ?? 0)] : []),
    { title: "Due", value: (item) => item.until, cell: (item) => item.until && due(item.until) },
  ];
}

export function Waiting({ name }: { name: string }) {
  const [search, setSearch] = useParameter("q");
  const q = useSettled(search);
  const query = useQuery((signal) => get("/rules/{name}/waiting", { name, q }, signal), [name, q], live);
  const empty = (
    <Empty title={q ? "No key matches the search" : "It is waiting for nothing in particular"}>
      A pattern's partial matches, pending alerts and the groups in a window are listed here, by key.
    </Empty>
  );
  return (
    <Card>
      <div class="toolbar">
        <Search label="Search keys" value={search} onChange={setSearch} />
        {query.data?.more && <span class="muted small">There are more than these. Search to find a key.</span>}
      </div>
      <Loaded query={query}>{({ clock, items }) => <Table columns={columns(clock, items)} rows={items} empty={empty} />}</Loaded>
    </Card>
  );
}
