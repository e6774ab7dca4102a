import { get, hasStatus } from "../api/client";
import type { ClusterMember, ClusterPartition, ClusterStatus } from "../api/schema";
import { bytes, count, duration, plural } from "../ui/format";
import { Badge, Card, Empty, Notice, Page, Stat, type Tone } from "../ui/layout";
import { Loaded, live, useQuery } from "../ui/query";
import { type Column, figure, Table } from "../ui/Table";
import { Ago } from "../ui/values";

const tones: Record<string, Tone> = { running: "good", recovering: "warn", unowned: "bad" };

function Status({ status: { members, partitions, problem, self, edition } }: { status: ClusterStatus }) {
  const hosts = new Map(members.map((member) => [member.id, member.host]));
  const silent = members.filter((member) => member.silent).length;
  const running = partitions.filter((partition) => partition.state === "running").length;
  const behind = partitions.filter((partition) => partition.edition < edition).length;
  const lag = partitions.reduce((sum, partition) => sum + partition.lag, 0);
  const memberColumns: Column<ClusterMember>[] = [
    {
      title: "Host",
      value: (m) => m.host,
      cell: (m) => (
        <>
          {m.host} {m.id === self && <Badge>this one</Badge>}
        </>
      ),
    },
    {
      title: "State",
      value: (m) => m.silent,
      cell: (m) => <Badge tone={m.silent ? "bad" : "good"}>{m.silent ? "silent" : "alive"}</Badge>,
    },
    { title: "Member", value: (m) => m.id },
    figure("Partitions", (m) => partitions.filter((partition) => partition.owner === m.id).length),
    { title: "Last seen", kind: "number", value: (m) => m.last_seen, cell: (m) => <Ago at={m.last_seen} /> },
  ];
  const partitionColumns: Column<ClusterPartition>[] = [
    { title: "Partition", value: (p) => p.partition },
    { title: "State", value: (p) => p.state, cell: (p) => <Badge tone={tones[p.state]}>{p.state}</Badge> },
    { title: "Owner", value: (p) => hosts.get(p.owner) ?? p.owner },
    figure("Lag", (p) => p.lag_seconds, duration),
    figure("Entries behind", (p) => p.lag),
    figure("State size", (p) => p.state_bytes, bytes),
    figure("Edition", (p) => p.edition),
  ];
  return (
    <>
      {problem && <Notice tone="bad">{problem}</Notice>}
      <div class="stats">
        <Stat label="Members" value={count(members.length)} tone={silent ? "bad" : undefined} note={`${count(silent)} silent`} />
        <Stat
          label="Partitions running"
          value={count(running)}
          tone={running < partitions.length ? "warn" : "good"}
          note={`of ${count(partitions.length)}`}
        />
        <Stat
          label="Greatest lag"
          value={duration(Math.max(0, ...partitions.map((p) => p.lag_seconds)))}
          note={`${plural(lag, "entry", "entries")} behind in all`}
        />
        <Stat
          label="Edition of the rules"
          value={count(edition)}
          note={behind ? `${plural(behind, "partition")} on an older one` : "on every partition"}
        />
      </div>
      <Card title="Members">
        <Table
          columns={memberColumns}
          rows={members}
          rowKey={(m) => m.id}
          empty={<Empty title="No member has been heard from">Check that the brokers can be reached.</Empty>}
        />
      </Card>
      <Card title="Partitions">
        <Table
          columns={partitionColumns}
          rows={partitions}
          rowKey={(p) => p.partition}
          sortParameter="sort"
          empty={<Empty title="The partitions are not known yet" />}
        />
      </Card>
    </>
  );
}

export function Cluster() {
  const query = useQuery((signal) => get("/cluster", {}, signal), [], live);
  return (
    <Page title="Cluster" about={query.data && `The group ${query.data.group}, as this member sees it`}>
      {hasStatus(query.error, "not_found") ? (
        <Card>
          <Empty title="This collector is in no cluster">
            Give the processor <code>cluster: {"{brokers: [...], group: reflex}"}</code> to share its work through Kafka.
          </Empty>
        </Card>
      ) : (
        <Loaded query={query}>{(status) => <Status status={status} />}</Loaded>
      )}
    </Page>
  );
}
