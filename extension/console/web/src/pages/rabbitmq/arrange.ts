import type { Routing, RoutingEdge, RoutingNode } from "./api";

// In pixels.
export const laneHeight = 20;
const nodeHeight = 46;
const gap = 10;

export interface Box {
  node: RoutingNode;
  index: number;
  top: number;
  height: number;
}

export interface Lane {
  edge: RoutingEdge;
  /** The heights at which it leaves its source, and enters its destination. */
  from: number;
  to: number;
}

/**
 * Puts the exchanges on the left, and whatever they route to on the right, so an exchange can be on both sides. Each
 * binding enters its destination in a lane of its own, which keeps the routing keys from overlapping.
 */
export function arrange({ nodes, edges }: Routing) {
  const all = nodes.map((node, index) => ({
    node,
    index,
    incoming: edges.filter((edge) => edge.to === index).sort((a, b) => a.from - b.from),
    routes: edges.some((edge) => edge.from === index),
  }));
  const firstSource = ({ incoming }: (typeof all)[number]) => incoming[0]?.from ?? nodes.length;

  const lanes: Lane[] = [];
  let bottom = 0;
  const right = all
    .filter(({ node, incoming }) => node.kind === "queue" || incoming.length > 0)
    .sort((a, b) => firstSource(a) - firstSource(b))
    .map(({ node, index, incoming }): Box => {
      const box = { node, index, top: bottom, height: Math.max(nodeHeight, (incoming.length + 0.5) * laneHeight) };
      const first = box.top + (box.height - (incoming.length - 1) * laneHeight) / 2;
      lanes.push(...incoming.map((edge, lane) => ({ edge, from: 0, to: first + lane * laneHeight })));
      bottom += box.height + gap;
      return box;
    });

  let free = 0;
  const left = all
    .filter(({ node, incoming, routes }) => routes || (node.kind === "exchange" && incoming.length === 0))
    .map(({ node, index }) => {
      const own = lanes.filter((lane) => lane.edge.from === index);
      return { node, index, own, middle: own[Math.floor(own.length / 2)]?.to };
    })
    .sort((a, b) => (a.middle ?? bottom) - (b.middle ?? bottom))
    .map(({ node, index, own, middle = 0 }): Box => {
      const top = Math.max(free, middle - nodeHeight / 2);
      for (const lane of own) lane.from = top + nodeHeight / 2;
      free = top + nodeHeight + gap;
      return { node, index, top, height: nodeHeight };
    });
  return { left, right, lanes, height: Math.max(bottom, free) - gap };
}
