import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { EventSchema, Target, Word } from "../api/schema";
import { keywords, nameOf, types, units } from "./language";
import { statementsOf } from "./statements";

/** What the collector knows that a rule can name. */
export interface Vocabulary {
  schemas: EventSchema[];
  words: Word[];
  targets: Target[];
}

const plain = (labels: Iterable<string>, boost = 0): Completion[] => [...new Set(labels)].map((label) => ({ label, boost }));

function propertiesOf(schema: EventSchema, prefix = ""): Completion[] {
  return schema.properties.map(({ name, type, doc }) => ({
    label: prefix + name,
    apply: prefix + nameOf(name),
    detail: type,
    info: doc,
    boost: 2,
  }));
}

/** The properties of the types that a statement names, also by their tags (s=Type) and aliases (Type#window as s). */
function propertiesIn(code: string, schemas: EventSchema[]): Completion[] {
  const byName = new Map(schemas.map((schema) => [schema.name, schema]));
  const found = [...code.matchAll(/(?:(\w+)\s*=\s*)?([\w.]+)(?=(?:\([^()]*\)|#\w+|\s)*as\s+(\w+)|)/gi)].flatMap(
    ([, tag, name = "", alias]) => {
      const schema = byName.get(name);
      const prefix = tag ?? alias;
      return schema ? [...propertiesOf(schema), ...(prefix ? propertiesOf(schema, `${prefix}.`) : [])] : [];
    },
  );
  return [...new Map(found.map((option) => [option.label, option])).values()];
}

/** The values of an annotation's argument, inside its quotes. */
function argumentValues(name: string, targets: Target[]): string[] {
  if (/^@severity$/i.test(name)) return ["trace", "debug", "info", "warn", "error", "fatal"];
  return targets.flatMap((target) => (name === "to" ? target.to : (target.arguments[name] ?? [])));
}

export function complete({ schemas, words, targets }: Vocabulary, context: CompletionContext): CompletionResult | null {
  const { state, pos } = context;
  const argument = context.matchBefore(/(@\w+\(|\w+\s*=)\s*'[\w./-]*/)?.text.match(/^(@?\w+).*'(.*)$/);
  if (argument) return { from: pos - (argument[2] ?? "").length, options: plain(argumentValues(argument[1] ?? "", targets)) };
  if (/string|comment/.test(syntaxTree(state).resolveInner(pos, -1).name)) return null;

  const typed = context.matchBefore(/[@#]?[\w.]*/) ?? { from: pos, text: "" };
  const statement = statementsOf(state.doc.toString()).findLast(({ from, code }) => from <= pos && pos <= from + code.length);
  const before = statement?.code.slice(0, Math.max(0, typed.from - statement.from)) ?? "";
  // A whole word needs no list, which would take the Enter that was meant to end the line.
  const offer = (options: Completion[], from = typed.from) =>
    !context.explicit && options.some(({ label }) => label === state.sliceDoc(from, pos)) ? null : { from, options };
  const wordsOf = (...kinds: Word["kind"][]) =>
    words
      .filter((word) => kinds.includes(word.kind))
      .map((word): Completion => ({ label: word.name.replace(/^[@#]/, ""), detail: word.usage }));
  const typeNames = schemas.map(({ name, doc }): Completion => ({ label: name, detail: "event type", info: doc }));

  if (typed.text.startsWith("@")) return offer(wordsOf("annotation"), typed.from + 1);
  if (typed.text.startsWith("#")) return offer(wordsOf("window"), typed.from + 1);
  if (/\b(from|join)\s+$/i.test(before)) return offer([...typeNames, ...plain(["pattern"])]);
  if (!context.explicit && (!typed.text || /^\d/.test(typed.text) || /\bas\s+$/i.test(before))) return null;
  if (/\b\d[\d.]*\s+$/.test(before)) return offer([...plain(units, 1), ...plain(keywords)]);

  const properties = propertiesIn(statement?.code ?? "", schemas);
  const dot = typed.text.lastIndexOf(".");
  if (dot < 0)
    return offer([...properties, ...typeNames, ...wordsOf("function", "aggregate"), ...plain([...keywords, ...types], 1)]);
  const isMethod = dot === 0 || properties.some(({ label }) => label === typed.text.slice(0, dot));
  return isMethod ? offer(wordsOf("method"), typed.from + dot + 1) : offer([...properties, ...typeNames, ...wordsOf("function")]);
}
