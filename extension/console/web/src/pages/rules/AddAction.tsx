import { useState } from "preact/hooks";
import { get } from "../../api/client";
import type { DraftRule, Target, TargetParameter } from "../../api/schema";
import { Code } from "../../editor/Code";
import { quote } from "../../editor/language";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, Select } from "../../ui/forms";
import { Badge, Empty, Notice } from "../../ui/layout";
import { Loaded, useQuery } from "../../ui/query";

const choiceOf = (target: Target) => Object.values(target.arguments).join(" ");

function literal(type: string, value: string): string {
  return type !== "string" && /^(true|false|-?\d+(\.\d+)?)$/.test(value) ? value : quote(value);
}

function annotationFor(target: Target, values: Record<string, string>): string {
  const fixed = Object.entries({ to: target.to, ...target.arguments }).map(([name, value]) => `${name}=${quote(value)}`);
  const given = target.parameters.flatMap(({ name, type }) => (values[name] ? `${name}=${literal(type, values[name])}` : []));
  return `@Action(${[...fixed, ...given].join(", ")})`;
}

function Source({ parameter: { filled, required, fixed }, value }: { parameter: TargetParameter; value: string }) {
  if (value) return <Badge tone="info">given here</Badge>;
  if (filled) return <Badge tone="good">filled by its column</Badge>;
  return required ? (
    <Badge tone="bad">{fixed ? "needs a value" : "needs a value or a column of this name"}</Badge>
  ) : (
    <Badge>optional</Badge>
  );
}

function Parameters({ target, onAdd, onCancel }: { target: Target; onAdd: (annotation: string) => void; onCancel: () => void }) {
  const [values, setValues] = useState<Record<string, string>>({});
  const annotation = annotationFor(target, values);
  return (
    <Form action="Add" submit={async () => onAdd(annotation)} onCancel={onCancel}>
      {target.doc && <p>{target.doc}</p>}
      {target.changes && (
        <Notice tone="info">
          This changes something, so a node runs it only if its <code>probe_platform::allow</code> lists it.
        </Notice>
      )}
      {target.parameters.map((parameter) => {
        const { name, type, doc } = parameter;
        const value = values[name] ?? "";
        const set = (changed: string) => setValues({ ...values, [name]: changed });
        return (
          <Field
            key={name}
            label={
              <>
                {name} <span class="muted small">{type}</span> <Source parameter={parameter} value={value} />
              </>
            }
            help={doc}
          >
            {type === "boolean" ? (
              <Select label={name} options={["", "true", "false"]} value={value} onChange={set} />
            ) : (
              <input
                value={value}
                placeholder={parameter.filled ? `The column ${name}` : undefined}
                onInput={(event) => set(event.currentTarget.value)}
              />
            )}
          </Field>
        );
      })}
      <div class="card">
        <Code text={annotation} />
      </div>
    </Form>
  );
}

interface Props {
  rules: DraftRule[];
  onAdd: (index: number, annotation: string) => void;
  onClose: () => void;
}

export function AddAction({ rules, onAdd, onClose }: Props) {
  const [index, setIndex] = useState(
    Math.max(
      0,
      rules.findLastIndex((rule) => rule.emits),
    ),
  );
  const [to, setTo] = useState<string>();
  const [choice, setChoice] = useState<string>();
  const column = rules[index]?.columns.map(({ name }) => name);
  const query = useQuery((signal) => get("/targets", { column }, signal), [column]);
  const add = (annotation: string) => {
    onAdd(index, annotation);
    onClose();
  };
  return (
    <Dialog title="Add an action" onClose={onClose}>
      {rules.length > 1 && (
        <Field label="Statement">
          <Select
            label="Statement"
            options={rules.map((rule, at) => [String(at), `${rule.name}, line ${rule.line}`] as const)}
            value={String(index)}
            onChange={(at) => setIndex(Number(at))}
          />
        </Field>
      )}
      <Loaded query={query}>
        {(targets) => {
          const choices = targets.filter((other) => other.to === (to ?? targets[0]?.to));
          const target = choices.find((other) => choiceOf(other) === choice) ?? choices[0];
          if (!target) {
            return (
              <Empty title="This collector has no action exporters">
                Add <code>log</code>, <code>sql</code>, <code>webhook</code> or <code>operation</code> to its pipeline.
              </Empty>
            );
          }
          const label = target.arguments.call ? "Operation" : "Statement to run";
          return (
            <>
              <div class="fields">
                <Field label="Exporter">
                  <Select
                    label="Exporter"
                    options={[...new Set(targets.map((other) => other.to))]}
                    value={target.to}
                    onChange={setTo}
                  />
                </Field>
                {choices.some(choiceOf) && (
                  <Field label={label}>
                    <Select
                      label={label}
                      options={choices.map((other) => [choiceOf(other), choiceOf(other) || "None: store the match"] as const)}
                      value={choiceOf(target)}
                      onChange={setChoice}
                    />
                  </Field>
                )}
              </div>
              <Parameters key={target.to + choiceOf(target)} target={target} onAdd={add} onCancel={onClose} />
            </>
          );
        }}
      </Loaded>
    </Dialog>
  );
}
