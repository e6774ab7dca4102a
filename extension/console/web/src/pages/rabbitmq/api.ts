import { callOperation, readAttribute } from "../../api/probes";

// The shapes are those of internal/topology/reports.go and routing.go.

export type Deviation = "missing" | "changed" | "unexpected";

export interface Overview {
  cluster: string;
  status: "unchecked" | "in_sync" | "drift" | "no_record" | "unreadable";
  error?: string;
  checked?: string;
  vhosts: string[];
  queues: number;
  exchanges: number;
  bindings: number;
  drift: number;
}

/** A difference, an edit to the record, or a step on the broker. */
export interface Line {
  id?: string;
  change?: Deviation;
  action?: "create" | "change" | "delete";
  kind: string;
  vhost: string;
  name: string;
  detail: string;
  confirm?: string;
  messages?: number;
  consumers?: number;
}

export interface Report extends Overview {
  differences: Line[];
  bypasses: { user: string; vhost: string; configure: string; example: string }[];
  grants_read: boolean;
}

export interface Request {
  id: number;
  state: "pending" | "approved" | "applied" | "failed" | "rejected" | "withdrawn";
  summary: string;
  requester: string;
  reason: string;
  filed: string;
  decider: string;
  comment: string;
  error: string;
}

export interface Outcome {
  steps: Line[];
  edits: Line[];
  differences?: string[];
  request?: Request;
  note?: string;
}

export interface AuditEntry {
  id: number;
  time: string;
  actor: string;
  action: string;
  request?: number;
  subject: string;
  reason: string;
}

export interface RoutingNode extends Line {
  type: string;
  description?: string;
}

export interface RoutingEdge {
  from: number;
  to: number;
  routing_key: string;
  arguments?: string;
  change?: Deviation;
}

export interface Routing {
  nodes: RoutingNode[];
  edges: RoutingEdge[];
  omitted: number;
}

interface Answers {
  diff: Report[];
  requests: Request[];
  audit: AuditEntry[];
  routing: Routing;
}

type Answer<Operation> = Operation extends keyof Answers ? Answers[Operation] : Outcome;

export const isTopology = (probe: string) => /^rabbitmq_topology(\/|$)/.test(probe);

/** A rabbitmq_topology receiver. */
export const receiver = (node: string, probe: string) => ({
  id: [node, probe],
  clusters: async (signal: AbortSignal) => (await readAttribute(node, probe, "clusters", signal)) as Overview[],
  call: async <Operation extends string>(operation: Operation, parameters: Record<string, unknown>, signal?: AbortSignal) =>
    (await callOperation(node, probe, operation, parameters, signal)) as Answer<Operation>,
});

/** The cluster that the page shows. */
export interface Governed extends Overview, Pick<ReturnType<typeof receiver>, "call"> {
  refresh: () => void;
}

/** A caller's name without the word that says it is a token's. */
export const person = (caller: string) => caller.replace(/^token /, "");
