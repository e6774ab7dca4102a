import { Pencil } from "lucide-preact";
import { useState } from "preact/hooks";
import { readAttribute, writeAttribute } from "../../api/probes";
import type { ProbeAttribute } from "../../api/schema";
import { useSession } from "../../app/session";
import { Button } from "../../ui/buttons";
import { Dialog } from "../../ui/Dialog";
import { Badge, Card } from "../../ui/layout";
import { Loaded, useQuery } from "../../ui/query";
import { type Column, Table } from "../../ui/Table";
import { messageOf, toast } from "../../ui/toasts";
import { Value } from "../../ui/values";
import { allowsWriting } from "./allowed";
import { Data } from "./Data";
import { FieldsForm, typed } from "./inputs";
import type { Placed } from "./Probe";

type Props = Placed & { attribute: ProbeAttribute };

/** Reading may run a command or scan every process, so it is not done often. */
const refresh = 10_000;

export function useAttribute({ node, probe }: Placed, name: string) {
  return useQuery(
    async (signal) => (await readAttribute(node.name, probe.id, name, signal)) ?? null,
    [node.name, probe.id, name],
    refresh,
  );
}

export function EditButton({ node, probe, attribute, value, onChange }: Props & { value: unknown; onChange: () => void }) {
  const [editing, setEditing] = useState(false);
  const { name } = attribute;
  const close = () => setEditing(false);
  const write = async (values: Record<string, unknown>) => {
    await writeAttribute(node.name, probe.id, name, values[name]);
    toast("good", `${name} is changed.`);
    close();
    onChange();
  };
  return (
    <>
      <Button icon={Pencil} label={`Edit ${name}`} onClick={() => setEditing(true)}>
        Edit
      </Button>
      {editing && (
        <Dialog title={`${probe.id} on ${node.name}`} onClose={close}>
          <FieldsForm fields={[attribute]} initial={{ [name]: typed(value) }} action="Save" submit={write} onCancel={close} />
        </Dialog>
      )}
    </>
  );
}

function Reading(props: Props) {
  const {
    node,
    probe,
    attribute: { name, writable },
  } = props;
  const { operator } = useSession();
  const { data, error, reload } = useAttribute(props, name);
  const shown = Array.isArray(data) ? typed(data) : data;
  return (
    <div class="row">
      {error !== undefined ? (
        <span class="bad value">{messageOf(error)}</span>
      ) : (
        data !== undefined && (shown === "" ? <span class="muted">none</span> : <Value of={shown} />)
      )}
      {operator &&
        writable &&
        data !== undefined &&
        (allowsWriting(node, probe.id, name) ? (
          <EditButton {...props} value={data} onChange={reload} />
        ) : (
          <Badge title={`To edit it, list ${probe.id}.${name} under probe_platform::allow on ${node.name}.`}>locked</Badge>
        ))}
    </div>
  );
}

function Collection(props: Props) {
  const { name, doc } = props.attribute;
  const query = useAttribute(props, name);
  return (
    <Card title={name} actions={<span class="muted small">{doc}</span>}>
      <Loaded query={query}>{(value) => <Data name={name} value={value} />}</Loaded>
    </Card>
  );
}

export function Attributes({ node, probe }: Placed) {
  const { operator } = useSession();
  const isCollection = ({ type, writable }: ProbeAttribute) => !writable && (type === "list" || type === "map");
  // A node's own audit trail has the arguments of operations, which viewers may not read.
  const readable = probe.attributes.filter(({ name }) => operator || probe.id !== "probe_platform" || name !== "audit");
  const columns: Column<ProbeAttribute>[] = [
    { title: "Attribute", value: (attribute) => attribute.name },
    { title: "Value", cell: (attribute) => <Reading node={node} probe={probe} attribute={attribute} /> },
    { title: "Meaning", kind: "wide", cell: (attribute) => <span class="muted">{attribute.doc}</span> },
  ];
  return (
    <>
      <Card>
        <Table
          columns={columns}
          rows={readable.filter((attribute) => !isCollection(attribute))}
          rowKey={(attribute) => attribute.name}
          empty={null}
        />
      </Card>
      {readable.filter(isCollection).map((attribute) => (
        <Collection key={attribute.name} node={node} probe={probe} attribute={attribute} />
      ))}
    </>
  );
}
