import { useState } from "preact/hooks";
import { callOperation } from "../../api/probes";
import type { ProbeOperation } from "../../api/schema";
import { useSession } from "../../app/session";
import { Badge, Card, Empty, Notice } from "../../ui/layout";
import { Time } from "../../ui/values";
import { Columns } from "../rules/Faults";
import { allows, NotAllowed } from "./allowed";
import { Data } from "./Data";
import { FieldsForm } from "./inputs";
import type { Placed } from "./Probe";

function Operation({ node, probe, operation: { name, doc, changes, parameters } }: Placed & { operation: ProbeOperation }) {
  const { operator } = useSession();
  const [result, setResult] = useState<{ value: unknown; at: number }>();
  const call = `${probe.id}.${name}`;
  const run = async (values: Record<string, unknown>) => {
    setResult(undefined);
    setResult({ value: await callOperation(node.name, probe.id, name, values), at: Date.now() });
  };
  return (
    <Card title={name} actions={<Badge tone={changes ? "warn" : "muted"}>{changes ? "changes something" : "only reads"}</Badge>}>
      <div class="stack padded">
        {doc && <p>{doc}</p>}
        {!changes || (operator && allows(node, call)) ? (
          <FieldsForm fields={parameters} action={`Run ${name}`} submit={run} />
        ) : (
          <>
            {parameters.length > 0 && <Columns of={parameters} />}
            {operator && <NotAllowed node={node} name={call} purpose="run it" />}
          </>
        )}
        {result && (
          <Notice tone="good">
            It ran on {node.name} at <Time at={result.at} />.
          </Notice>
        )}
        {result?.value != null && (
          <div class="card">
            <Data name="the result" value={result.value} />
          </div>
        )}
      </div>
    </Card>
  );
}

export function Operations({ node, probe }: Placed) {
  if (probe.operations.length === 0)
    return (
      <Card>
        <Empty title="This probe has no operations" />
      </Card>
    );
  return (
    <>
      {probe.operations.map((operation) => (
        <Operation key={operation.name} node={node} probe={probe} operation={operation} />
      ))}
    </>
  );
}
