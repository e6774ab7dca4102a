import { useState } from "preact/hooks";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, Segments, Select } from "../../ui/forms";
import { useSetParameters } from "../../ui/location";
import { toast } from "../../ui/toasts";
import type { Governed } from "./api";
import { TextField } from "./lines";

/** The parameters that each kind of request has, beside its action, kind, vhost and reason. */
function parametersOf(action: string, kind: string): string[] {
  const description = action === "delete" ? [] : ["description"];
  if (kind === "binding") return ["source", "destination", "destination_type", "routing_key", "arguments", ...description];
  if (action === "delete") return ["name"];
  return ["name", "type", "durable", "auto_delete", ...(kind === "exchange" ? ["internal"] : []), "arguments", ...description];
}

export function NewRequest({ governed, onClose }: { governed: Governed; onClose: () => void }) {
  const setParameters = useSetParameters();
  const [values, setValues] = useState<Record<string, string>>({
    action: "create",
    kind: "queue",
    vhost: governed.vhosts[0] ?? "/",
  });
  const { action = "", kind = "" } = values;
  const asked = ["action", "kind", "vhost", "reason", ...parametersOf(action, kind)];
  const bound = (name: string) => ({
    value: values[name] ?? "",
    onChange: (value: string) => setValues((old) => ({ ...old, [name]: value })),
  });

  const text = (name: string, label: string, required = false, help?: string) =>
    asked.includes(name) && <TextField label={label} required={required} help={help} {...bound(name)} />;
  /** What is left unchosen is not sent: a new object gets the default, and a changed one keeps what it has. */
  const choice = (name: string, label: string, usual: string, options: (readonly [string, string])[]) =>
    asked.includes(name) && (
      <Field label={label}>
        <Select
          label={label}
          options={[["", action === "change" && kind !== "binding" ? "as it is" : usual], ...options]}
          {...bound(name)}
        />
      </Field>
    );
  const flag = (name: string, label: string, usual: string) =>
    choice(name, label, `${usual} (the default)`, [
      ["true", "yes"],
      ["false", "no"],
    ]);

  const submit = async () => {
    const given = asked.filter((name) => values[name]).map((name) => [name, values[name]]);
    const { request } = await governed.call("request", { cluster: governed.cluster, ...Object.fromEntries(given) });
    toast("good", `Request #${request?.id} is filed, and waits for someone else's approval`);
    governed.refresh();
    setParameters({ tab: undefined });
    onClose();
  };
  return (
    <Dialog title="New request" onClose={onClose}>
      <Form action="File the request" submit={submit} onCancel={onClose}>
        <div class="row">
          <Segments label="Action" options={["create", "change", "delete"]} {...bound("action")} />
          <Segments label="Kind" options={["queue", "exchange", "binding"]} {...bound("kind")} />
        </div>
        <div class="fields">
          {text("name", "Name", true)}
          {text("source", "Source exchange", true)}
          {text("destination", "Destination", true)}
          {choice("destination_type", "The destination is", "a queue", [["exchange", "an exchange"]])}
          {text("routing_key", "Routing key")}
          {text("vhost", "Vhost", true)}
          {text(
            "type",
            "Type",
            kind === "exchange" && action === "create",
            kind === "queue" ? "classic, quorum or stream" : "direct, topic, fanout or headers",
          )}
          {flag("durable", "Durable", "yes")}
          {flag("auto_delete", "Auto-delete", "no")}
          {flag("internal", "Internal", "no")}
        </div>
        {text(
          "arguments",
          "Arguments",
          false,
          `All of them, as in ${kind === "binding" ? '{"x-match": "all", "region": "eu"}' : '{"x-message-ttl": 60000}'}`,
        )}
        {text("description", "Description", false, "What it is for. This stays in the record")}
        {text("reason", "Reason", true, "Why, for the approver and the audit trail")}
      </Form>
    </Dialog>
  );
}
