import { useLocation } from "preact-iso";
import { get } from "../../api/client";
import { listProbes } from "../../api/probes";
import { useSession } from "../../app/session";
import { Card, Empty, Page } from "../../ui/layout";
import { Loaded, useQuery } from "../../ui/query";
import { NodeView } from "./NodeView";
import { Probe } from "./Probe";
import { Tree } from "./Tree";
import "./nodes.css";

const refresh = 10_000;

export function Nodes() {
  const session = useSession();
  const { node = session.node, probe: id } = useLocation().query;
  const query = useQuery(
    (signal) => Promise.all([get("/nodes/{node}", { node }, signal), listProbes(node, signal)]),
    [node],
    refresh,
  );
  if (session.probes.length === 0) {
    return (
      <Page title="Nodes">
        <Card>
          <Empty title="This collector has no probe platform">
            Add <code>probe_platform</code> to its extensions to see and steer probes, here and on agents.
          </Empty>
        </Card>
      </Page>
    );
  }
  return (
    <Page title="Nodes">
      <div class="nodes">
        <Tree node={node} probe={id} probes={query.data?.[1].map((probe) => probe.id) ?? []} />
        <div class="stack" key={`${node} ${id}`}>
          <Loaded query={query}>
            {([description, probes]) => {
              const probe = probes.find((other) => other.id === id);
              if (probe) return <Probe node={description} probe={probe} onUnload={query.reload} />;
              return <NodeView node={description} probes={probes} missing={id} onLoad={query.reload} />;
            }}
          </Loaded>
        </div>
      </div>
    </Page>
  );
}
