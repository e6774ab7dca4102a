import { Trash2 } from "lucide-preact";
import { useLocation } from "preact-iso";
import { send } from "../../api/client";
import type { NodeDescription, ProbeDescription } from "../../api/schema";
import { useSession } from "../../app/session";
import { RequestButton } from "../../ui/buttons";
import { Tabs } from "../../ui/forms";
import { Badge } from "../../ui/layout";
import { link } from "../../ui/location";
import { Attributes } from "./Attributes";
import { allows } from "./allowed";
import { LiveEvents, Subscriptions } from "./Events";
import { Operations } from "./Operations";

export interface Placed {
  node: NodeDescription;
  probe: ProbeDescription;
}

export function Probe({ node, probe, onUnload }: Placed & { onUnload: () => void }) {
  const { operator } = useSession();
  const { route } = useLocation();
  const unload = async () => {
    await send("delete", "/nodes/{node}/probes/{probe}", { node: node.name, probe: probe.id });
    route(link("/nodes", { node: node.name }));
    onUnload();
  };
  return (
    <>
      <div class="row ends">
        <h2 class="heading">
          {probe.id} <span class="muted">on {node.name}</span> {probe.loaded && <Badge tone="info">loaded</Badge>}
        </h2>
        {operator && probe.loaded && allows(node, "probe_platform.unload") && (
          <RequestButton
            kind="danger"
            icon={Trash2}
            run={unload}
            confirm={`${node.name} will stop ${probe.id}, and forget its settings.`}
            done={`${probe.id} is unloaded.`}
          >
            Unload
          </RequestButton>
        )}
      </div>
      <Tabs
        tabs={[
          { id: "attributes", title: "Attributes", content: <Attributes node={node} probe={probe} /> },
          {
            id: "operations",
            title: "Operations",
            count: probe.operations.length,
            content: <Operations node={node} probe={probe} />,
          },
          { id: "events", title: "Live events", content: <LiveEvents node={node} probe={probe} /> },
          { id: "subscriptions", title: "Subscriptions", content: <Subscriptions node={node} probe={probe} /> },
        ]}
      />
    </>
  );
}
