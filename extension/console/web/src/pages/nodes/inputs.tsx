import { useState } from "preact/hooks";
import type { ProbeField } from "../../api/schema";
import { text } from "../../ui/format";
import { Field, Form, Select } from "../../ui/forms";

const hints: Record<string, string> = { duration: "1m30s", list: "One on each line, or JSON", map: '{"name": "value"}' };

/** A value as it is typed into a form. */
export function typed(value: unknown): string {
  const isLines = Array.isArray(value) && value.every((item) => typeof item === "string" && /^[^[\s](.*\S)?$/.test(item));
  return isLines ? value.join("\n") : text(value ?? "");
}

/** The node converts text to any type, and loses no digit of a long; only lines are made a list here. */
function sent(type: string, value: string): unknown {
  if (type === "string") return value;
  return type === "list" && !value.trim().startsWith("[")
    ? value
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean)
    : value.trim();
}

function Input({ field, value, onChange }: { field: ProbeField; value: string; onChange: (value: string) => void }) {
  const { name, type, required } = field;
  if (type === "boolean") return <Select label={name} options={["", "true", "false"]} value={value} onChange={onChange} />;
  const shared = { value, required, placeholder: hints[type], spellcheck: false };
  // A text of several lines is most likely a file, and an input would join them.
  if (type === "list" || type === "map" || value.includes("\n"))
    return <textarea rows={3} {...shared} onInput={(event) => onChange(event.currentTarget.value)} />;
  const paste = (event: ClipboardEvent) => {
    const pasted = event.clipboardData?.getData("text") ?? "";
    if (pasted.trim().includes("\n")) {
      event.preventDefault();
      onChange(pasted);
    }
  };
  return <input {...shared} onPaste={paste} onInput={(event) => onChange(event.currentTarget.value)} />;
}

interface Props {
  fields: ProbeField[];
  /** A field that has an initial value is sent even when it is emptied. */
  initial?: Record<string, string>;
  action: string;
  submit: (values: Record<string, unknown>) => Promise<unknown>;
  onCancel?: () => void;
}

/** A form made from a probe's description. */
export function FieldsForm({ fields, initial = {}, action, submit, onCancel }: Props) {
  const [values, setValues] = useState(new Map(Object.entries(initial)));
  const given = fields.filter(({ name }) => values.get(name) || Object.hasOwn(initial, name));
  return (
    <Form
      action={action}
      onCancel={onCancel}
      submit={() => submit(Object.fromEntries(given.map(({ name, type }) => [name, sent(type, values.get(name) ?? "")])))}
    >
      {fields.length > 0 && (
        <div class={fields.length > 1 ? "fields" : undefined}>
          {fields.map((field) => (
            <Field
              key={field.name}
              label={
                <>
                  {field.name}{" "}
                  <span class="muted small">
                    {field.type}
                    {field.required && ", required"}
                  </span>
                </>
              }
              help={field.doc}
            >
              <Input
                field={field}
                value={values.get(field.name) ?? ""}
                onChange={(value) => setValues(new Map(values).set(field.name, value))}
              />
            </Field>
          ))}
        </div>
      )}
    </Form>
  );
}
