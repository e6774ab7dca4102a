import { useState } from "preact/hooks";
import { plural } from "../../ui/format";
import { Search, Select } from "../../ui/forms";
import { Badge, Card, Empty, Notice } from "../../ui/layout";
import { useParameter } from "../../ui/location";
import { Loaded, live, useQuery, useSettled } from "../../ui/query";
import type { Governed, Routing as Graph, RoutingEdge, RoutingNode } from "./api";
import { arrange, type Box, laneHeight } from "./arrange";
import { tones } from "./lines";

export function Routing({ governed }: { governed: Governed }) {
  const [vhost, setVhost] = useParameter("vhost", governed.vhosts[0] ?? "/");
  const [typed, setFilter] = useParameter("filter");
  const filter = useSettled(typed);
  const query = useQuery(
    (signal) => governed.call("routing", { cluster: governed.cluster, vhost, filter }, signal),
    [vhost, filter],
    live,
  );
  return (
    <Card>
      <div class="toolbar">
        <Search label="Name or routing key" value={typed} onChange={setFilter} />
        {governed.vhosts.length > 0 && <Select label="Vhost" options={governed.vhosts} value={vhost} onChange={setVhost} />}
      </div>
      <Loaded query={query}>
        {(graph) =>
          graph.nodes.length === 0 ? (
            <Empty title="Nothing to draw">
              {filter ? "No name or routing key has that in it." : "This vhost is not in the record."}
            </Empty>
          ) : (
            <>
              {graph.omitted > 0 && (
                <Notice tone="info">This leaves out {plural(graph.omitted, "object")}. Search to narrow it down.</Notice>
              )}
              <Picture graph={graph} onChoose={(name) => setFilter(name === typed ? "" : name)} />
            </>
          )
        }
      </Loaded>
    </Card>
  );
}

function figures({ kind, type, messages, consumers }: RoutingNode): string {
  const load = [messages !== undefined && plural(messages, "message"), consumers !== undefined && plural(consumers, "consumer")];
  return [kind === "exchange" ? `${type} exchange` : type, ...load].filter(Boolean).join(" · ");
}

const label = (edge: RoutingEdge) =>
  [edge.change && `${edge.change}:`, edge.routing_key, edge.arguments].filter(Boolean).join(" ");

/** The lines are drawn in hundredths of the width between the columns, which topology.css sets. A narrow window gets a list. */
function Picture({ graph, onChoose }: { graph: Graph; onChoose: (name: string) => void }) {
  const [pointed, point] = useState<number>();
  const { left, right, lanes, height } = arrange(graph);
  const look = ({ from, to, change }: RoutingEdge) =>
    `${change ? `${tones[change]} differs` : ""} ${pointed === undefined ? "" : pointed === from || pointed === to ? "near" : "far"}`;
  const box = ({ node, index, top, height }: Box) => (
    <button
      key={index}
      type="button"
      class={`topology-node ${node.kind} ${node.change ? `${tones[node.change]} differs` : ""}`}
      style={{ top, height }}
      title={[node.name, node.detail, node.description].filter(Boolean).join("\n")}
      onClick={() => onChoose(node.name)}
      onPointerEnter={() => point(index)}
      onPointerLeave={() => point(undefined)}
      onFocus={() => point(index)}
      onBlur={() => point(undefined)}
    >
      <strong>{node.name}</strong>
      <span class="muted small">
        {node.change && <Badge tone={tones[node.change]}>{node.change}</Badge>} {figures(node)}
      </span>
    </button>
  );
  return (
    <div class="topology-scroller">
      <ul class="topology-list stack">
        {[...right, ...left.filter(({ index }) => !lanes.some(({ edge }) => edge.from === index))].map((place) => (
          <li key={place.index}>
            {box(place)}
            {lanes
              .filter(({ edge }) => edge.to === place.index)
              .map(({ edge, to }) => (
                <p key={to} class={`value small ${edge.change ? tones[edge.change] : ""}`}>
                  <span class="muted">from {graph.nodes[edge.from]?.name}</span> <code>{label(edge)}</code>
                </p>
              ))}
          </li>
        ))}
      </ul>
      <div class="topology-picture" style={{ height }}>
        <div>{left.map(box)}</div>
        <div>
          <svg viewBox={`0 0 100 ${height}`} preserveAspectRatio="none" aria-hidden="true">
            {lanes.map(({ edge, from, to }) => (
              <path key={to} class={look(edge)} d={`M0 ${from}C24 ${from} 16 ${to} 40 ${to}H100`} />
            ))}
          </svg>
          {lanes.map(({ edge, to }) => (
            <code
              key={to}
              class={look(edge)}
              style={{ top: to - laneHeight / 2 }}
              title={`${graph.nodes[edge.from]?.name} to ${graph.nodes[edge.to]?.name}: ${label(edge)}`}
            >
              {label(edge)}
            </code>
          ))}
        </div>
        <div>{right.map(box)}</div>
      </div>
    </div>
  );
}
