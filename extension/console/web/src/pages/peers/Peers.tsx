import { get, list } from "../../api/client";
import type { Peer } from "../../api/schema";
import { Chart } from "../../ui/Chart";
import { amount, duration } from "../../ui/format";
import { Segments } from "../../ui/forms";
import { Listing } from "../../ui/Listing";
import { Badge, Card, Empty, Page, type Tone } from "../../ui/layout";
import { useParameter } from "../../ui/location";
import { Loaded, live, useQuery } from "../../ui/query";
import { type Column, figure } from "../../ui/Table";
import { Ago } from "../../ui/values";
import { peerPath } from "../links";

const states = ["suspected", "alive", "awaited", "left"] as const;
const levelColors = ["#c9a227", "#e07b1e", "#dd4a5a"];

export const peerTones: Record<Peer["state"], Tone> = { alive: "good", suspected: "bad", awaited: "warn", left: "muted" };

export function PeerState({ peer }: { peer: Peer }) {
  return (
    <Badge tone={peerTones[peer.state]}>
      {peer.state}
      {peer.state === "suspected" && peer.level && `: ${peer.level}`}
    </Badge>
  );
}

const phi = (value: number) => (value >= 1000 ? "over 1,000" : value.toFixed(2));

export const briefPeerColumns: Column<Peer>[] = [
  {
    title: "Source",
    cell: (peer) => (
      <a href={peerPath(peer.source)} class="value">
        {peer.source}
      </a>
    ),
  },
  { title: "State", cell: (peer) => <PeerState peer={peer} /> },
  figure("Phi", (peer) => peer.phi, phi),
  { title: "Last heartbeat", kind: "number", cell: (peer) => <Ago at={peer.last_beat} /> },
];

const columns = [
  ...briefPeerColumns,
  figure<Peer>(
    "Usual interval",
    (peer) => peer.period_seconds ?? 0,
    (s) => (s ? duration(s) : "–"),
  ),
];

function Suspicion({ source }: { source: string }) {
  const query = useQuery((signal) => get("/peers/{source}", { source }, signal), [source], live);
  return (
    <Card title={`Phi of ${source}`} actions={query.data && <PeerState peer={query.data} />}>
      <Loaded query={query}>
        {({ trend, levels }) => {
          if (trend.length < 2) return <Empty title="Measuring">The chart starts in a few seconds.</Empty>;
          const lines = levels.map((level, index) => ({
            label: `${level.name} (${amount(level.phi)})`,
            values: trend.map(() => level.phi),
            color: levelColors[Math.max(0, levelColors.length - levels.length + index)],
            shape: "level" as const,
          }));
          // Phi grows without bound, and would flatten the levels.
          const ceiling = 1.4 * Math.max(1, ...levels.map((level) => level.phi));
          const series = [{ label: "phi", values: trend.map((point) => point.phi), shape: "area" as const }, ...lines];
          return (
            <Chart
              label={`Phi of ${source}`}
              height={220}
              ceiling={ceiling}
              times={trend.map((point) => Date.parse(point.time))}
              series={series}
            />
          );
        }}
      </Loaded>
    </Card>
  );
}

export function Peers() {
  const [chosen] = useParameter("source");
  const [filter, setFilter] = useParameter("state");
  const state = states.find((known) => known === filter);
  const first = useQuery((signal) => get("/peers", { limit: 1 }, signal), [], live);
  const source = chosen || first.data?.[0]?.source;
  const none = (
    <Empty title="No heartbeats have come">
      A <code>host_probe</code> sends them, and so can anything else: an event <code>heartbeat</code> with a <code>source</code>,
      or a rule with <code>insert into heartbeat</code>.
    </Empty>
  );
  return (
    <Page
      title="Peers"
      about="Phi says how overdue a source's heartbeat is. At each level that it passes, rules get a peer.suspect event."
    >
      {source && <Suspicion source={source} />}
      <Listing
        noun="peers"
        load={(page, signal) => list("/peers", { ...page, state }, signal)}
        of={state}
        columns={columns}
        rowKey={(peer) => `${peer.processor} ${peer.source}`}
        toolbar={<Segments label="State" options={[["", "all"], ...states]} value={filter} onChange={setFilter} />}
        empty={state ? <Empty title={`No peer is in the state ${state}`} /> : none}
      />
    </Page>
  );
}
