import { Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { get, send } from "../../api/client";
import type { NodeDescription, ProbeDescription } from "../../api/schema";
import { useSession } from "../../app/session";
import { Button } from "../../ui/buttons";
import { Dialog } from "../../ui/Dialog";
import { Field, Select } from "../../ui/forms";
import { Badge, Card, Empty, Facts, Notice } from "../../ui/layout";
import { link } from "../../ui/location";
import { live, useQuery } from "../../ui/query";
import { type Column, figure, Table } from "../../ui/Table";
import { toast } from "../../ui/toasts";
import { Ago } from "../../ui/values";
import { peerPath } from "../links";
import { PeerState } from "../peers/Peers";
import { allows, NotAllowed } from "./allowed";
import { FieldsForm } from "./inputs";

function LoadProbe({ node, onLoad, onClose }: { node: NodeDescription; onLoad: () => void; onClose: () => void }) {
  const [id, setId] = useState(node.loadable[0]?.id ?? "");
  const fields = node.loadable.find((probe) => probe.id === id)?.attributes.filter((attribute) => attribute.writable);
  const load = async (settings: Record<string, unknown>) => {
    await send("put", "/nodes/{node}/probes/{probe}", { node: node.name, probe: id }, settings);
    toast("good", `${id} is running on ${node.name}.`);
    onClose();
    onLoad();
  };
  return (
    <Dialog title={`Load a probe on ${node.name}`} onClose={onClose}>
      {fields ? (
        <>
          <Field label="Probe" help="Settings that are left empty keep the value from the node's catalog, or their default.">
            <Select label="Probe" options={node.loadable.map((probe) => probe.id)} value={id} onChange={setId} />
          </Field>
          <FieldsForm key={id} fields={fields} action="Load" submit={load} onCancel={onClose} />
        </>
      ) : (
        <Empty title="There is nothing more to load">
          Describe a probe under <code>probe_platform::catalog</code> on {node.name}.
        </Empty>
      )}
    </Dialog>
  );
}

interface Props {
  node: NodeDescription;
  probes: ProbeDescription[];
  /** A probe that was asked for, and is not there. */
  missing: string | undefined;
  onLoad: () => void;
}

export function NodeView({ node, probes, missing, onLoad }: Props) {
  const { operator } = useSession();
  const [loading, setLoading] = useState(false);
  const listed = useQuery((signal) => get("/nodes", { q: node.name }, signal), [node.name], live).data?.find(
    ({ name }) => name === node.name,
  );
  const columns: Column<ProbeDescription>[] = [
    {
      title: "Probe",
      value: (probe) => probe.id,
      cell: ({ id, loaded }) => (
        <>
          <a href={link("/nodes", { node: node.name, probe: id })}>{id}</a> {loaded && <Badge tone="info">loaded</Badge>}
        </>
      ),
    },
    {
      title: "Events",
      kind: "wide",
      cell: (probe) => <span class="muted">{probe.events.map((event) => event.name).join(", ")}</span>,
    },
    figure("Attributes", (probe) => probe.attributes.length),
    figure("Operations", (probe) => probe.operations.length),
  ];
  const facts = {
    Address: listed?.address,
    [listed?.local ? "Started" : "Connected"]: listed && <Ago at={listed.since} />,
    Heartbeat: listed?.peer && (
      <a href={peerPath(node.name)}>
        <PeerState peer={listed.peer} />
      </a>
    ),
    "Allows changes by": node.allow.length ? (
      <span class="pairs">
        {node.allow.map((name) => (
          <span key={name}>{name}</span>
        ))}
      </span>
    ) : (
      "nothing: it can only be read"
    ),
  };
  const loader = !node.can_load ? (
    <p class="muted small">
      To load more, give {node.name} a <code>dynamic_probe</code> receiver.
    </p>
  ) : allows(node, "probe_platform.load") ? (
    <Button icon={Plus} onClick={() => setLoading(true)}>
      Load a probe
    </Button>
  ) : (
    <NotAllowed node={node} name="probe_platform.load" purpose="load more" />
  );
  return (
    <>
      {missing && (
        <Notice tone="info">
          {node.name} has no probe {missing}.
        </Notice>
      )}
      <Card title={node.name}>
        <div class="padded">
          <Facts of={facts} />
        </div>
      </Card>
      <Card title="Probes" actions={operator && loader}>
        <Table columns={columns} rows={probes} rowKey={(probe) => probe.id} empty={null} />
      </Card>
      {loading && <LoadProbe node={node} onLoad={onLoad} onClose={() => setLoading(false)} />}
    </>
  );
}
