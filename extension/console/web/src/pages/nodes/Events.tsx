import { urlOf } from "../../api/client";
import type { ProbeEvent, ProbeEventType } from "../../api/schema";
import { useSession } from "../../app/session";
import { Code } from "../../editor/Code";
import { Feed } from "../../ui/Feed";
import { Select } from "../../ui/forms";
import { Card, Empty } from "../../ui/layout";
import { useParameter } from "../../ui/location";
import { Loaded } from "../../ui/query";
import { type Column, Table } from "../../ui/Table";
import { Pairs, Time } from "../../ui/values";
import { Columns } from "../rules/Faults";
import { EditButton, useAttribute } from "./Attributes";
import { allowsWriting, NotAllowed } from "./allowed";
import { typed } from "./inputs";
import type { Placed } from "./Probe";

const eventColumns: Column<ProbeEvent>[] = [
  { title: "Time", cell: (event) => <Time at={event.time} precise /> },
  { title: "Type", cell: (event) => event.type },
  { title: "Properties", kind: "wide", cell: (event) => <Pairs of={event.properties} /> },
];

export function LiveEvents({ node, probe }: Placed) {
  const [type, setType] = useParameter("type");
  const empty = (
    <Empty title="Listening">
      Events appear as they reach this collector's rules. Only those that pass the probe's subscriptions are sent.
    </Empty>
  );
  return (
    <Feed<ProbeEvent>
      title="Live events"
      url={urlOf("/nodes/{node}/probes/{probe}/events", { node: node.name, probe: probe.id })}
      actions={
        <Select
          label="Type"
          options={[["", "Every type"], ...probe.events.map((event) => event.name)]}
          value={type}
          onChange={setType}
        />
      }
    >
      {(events) => (
        <Table columns={eventColumns} rows={events.filter((event) => !type || event.type === type)} pageSize={20} empty={empty} />
      )}
    </Feed>
  );
}

const typeColumns: Column<ProbeEventType>[] = [
  { title: "Type", value: (type) => type.name },
  {
    title: "Meaning and properties",
    kind: "wide",
    cell: (type) => (
      <div class="stack tight">
        {type.doc}
        <Columns of={type.properties} />
      </div>
    ),
  },
];

export function Subscriptions({ node, probe }: Placed) {
  const { operator } = useSession();
  const query = useAttribute({ node, probe }, "subscribe");
  const attribute = probe.attributes.find(({ name }) => name === "subscribe");
  const control = allowsWriting(node, probe.id, "subscribe") ? (
    attribute &&
    query.data !== undefined && (
      <EditButton node={node} probe={probe} attribute={attribute} value={query.data} onChange={query.reload} />
    )
  ) : (
    <NotAllowed node={node} name={`${probe.id}.subscribe`} purpose="edit them" />
  );
  const none = (
    <Empty title="Everything is sent">
      With filters such as <code>process.exit(name = 'nginx')</code>, only the events that pass one leave the node.
    </Empty>
  );
  return (
    <>
      <Card title="Subscriptions" actions={operator && control}>
        <Loaded query={query}>{(filters) => (typed(filters) ? <Code text={typed(filters)} /> : none)}</Loaded>
      </Card>
      <Card title="What it can send">
        <Table columns={typeColumns} rows={probe.events} empty={<Empty title="It declares no events" />} />
      </Card>
    </>
  );
}
