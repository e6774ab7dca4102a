import type { EditorView } from "@codemirror/view";
import { FlaskConical, Save, Zap } from "lucide-preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso";
import { ApiError, get, hasStatus, send } from "../../api/client";
import type { Diagnostic, Verdict } from "../../api/schema";
import { complete, type Vocabulary } from "../../editor/completion";
import { Editor, offsetOf, type Problem } from "../../editor/Editor";
import { statementsOf } from "../../editor/statements";
import { Button } from "../../ui/buttons";
import { Field, Select } from "../../ui/forms";
import { Badge, Card, Facts, Notice } from "../../ui/layout";
import { useSetParameters } from "../../ui/location";
import { useQuery, useSettled } from "../../ui/query";
import { messageOf, toast } from "../../ui/toasts";
import { SchemaBrowser } from "../schemas/SchemaBrowser";
import { AddAction } from "./AddAction";
import { type Draft, useDraft } from "./draft";
import { Columns, describe, Faults } from "./Faults";
import { type Kind, kinds } from "./kinds";
import { Trial } from "./Trial";
import "./rules.css";

async function loadVocabulary(signal: AbortSignal): Promise<Vocabulary> {
  const [schemas, words, targets] = await Promise.all([
    get("/schemas", {}, signal),
    get("/language", {}, signal),
    get("/targets", {}, signal),
  ]);
  return { schemas, words, targets };
}

function problemsIn({ source, diagnostics }: Verdict): Problem[] {
  return diagnostics
    .filter((fault) => fault.file === source && fault.line > 0)
    .map((fault) => ({
      start: fault,
      length: fault.length,
      severity: fault.warning ? "warning" : "error",
      message: describe(fault),
    }));
}

/** Puts an annotation before the statement that the verdict lists at `index`, after those that it has. */
function annotate(view: EditorView, verdict: Verdict, index: number, annotation: string) {
  const { doc } = view.state;
  const line = verdict.rules[index]?.line ?? 1;
  const onLine = statementsOf(doc.toString()).filter(({ from, code }) => doc.lineAt(from + code.trimEnd().length).number >= line);
  const { from, code } = onLine[index - verdict.rules.findIndex((rule) => rule.line === line)] ?? { from: 0, code: "" };
  const at = from + (code.match(/^(@\w+\s*(\([^)]*\)\s*)?)*/)?.[0].length ?? 0);
  view.dispatch({
    changes: { from: at, insert: `${annotation}\n` },
    selection: { anchor: at + annotation.length },
    scrollIntoView: true,
  });
}

/** The editor, and all that helps to write a rule or a schema. */
export function Workbench({ kind, stored }: { kind: Kind; stored: Draft }) {
  const { noun, path, hint, examples, exampleName } = kinds[kind];
  const { query, route } = useLocation();
  const setParameters = useSetParameters();
  const isNew = stored.version === 0;
  const offered = { ...(query.text && { text: query.text }), ...(isNew && query.name && { name: query.name }) };
  const { draft, restored, change, discard } = useDraft(`reflex.draft ${kind} ${stored.name}`, stored, offered);
  useEffect(() => {
    if (query.text) {
      change({});
      setParameters({ text: undefined, name: undefined }); // or a reload would undo the edits
    }
  }, []);

  const view = useRef<EditorView>(null);
  const nameField = useRef<HTMLInputElement>(null);
  const [trial, setTrial] = useState<Draft & { round: number }>();
  const [addingTo, setAddingTo] = useState<Verdict>();
  const [saving, setSaving] = useState(false);
  const [failure, setFailure] = useState<unknown>();
  const vocabulary = useQuery(loadVocabulary, []).data;

  // A schema is stored under the name that it declares.
  const declared = statementsOf(draft.text)[0]?.code.match(/\bschema\s+`?([\w.]+)/i)?.[1];
  const name = (isNew && kind === "schemas" ? (declared ?? "") : draft.name.trim()) || "draft";
  const settled = { name: useSettled(name), text: useSettled(draft.text) };
  const check = useQuery(
    async (signal) =>
      settled.text.trim() ? send("post", `/${kind}/{name}/check`, { name: settled.name }, settled.text, { signal }) : null,
    [settled],
  );
  // Places in a verdict are right only for the very text that was checked. The last one stays in sight meanwhile.
  const fresh = settled.text === draft.text ? check.data : undefined;
  const last = useRef(fresh);
  if (fresh !== undefined) last.current = fresh;
  const verdict = last.current;
  const problems = useMemo(() => (fresh === undefined ? undefined : fresh ? problemsIn(fresh) : []), [fresh]);

  const setText = (text: string) =>
    view.current?.dispatch({ changes: { from: 0, to: view.current.state.doc.length, insert: text } });
  const jump = (fault: Diagnostic) => {
    view.current?.dispatch({ selection: { anchor: offsetOf(view.current.state.doc, fault) }, scrollIntoView: true });
    view.current?.focus();
  };
  const tryIt = () => kind === "rules" && setTrial({ ...draft, name, round: (trial?.round ?? 0) + 1 });
  const save = async (overwrite = false) => {
    if (saving || nameField.current?.reportValidity() === false) return;
    setSaving(true);
    try {
      await send("put", `/${kind}/{name}`, { name, if_version: overwrite ? undefined : draft.version }, draft.text);
      discard();
      toast("good", `${name} is saved.`);
      route(path(name));
    } catch (error) {
      setFailure(error);
      setSaving(false);
    }
  };

  const blank = !draft.text.trim();
  const shaped = verdict?.rules.filter((rule) => rule.columns.length > 0) ?? [];
  const refusal =
    failure instanceof ApiError && failure.diagnostics.length > 0 ? failure.diagnostics[0]?.message : messageOf(failure);
  return (
    <div class="workbench">
      <div class="stack">
        {restored && (
          <Notice tone="info">
            This is your unsaved draft.{" "}
            <button
              type="button"
              class="info"
              onClick={() => {
                setText(stored.text);
                discard();
              }}
            >
              Discard it
            </button>
          </Notice>
        )}
        {isNew && kind === "rules" && (
          <div class="fields">
            <Field label="Name">
              <input
                ref={nameField}
                required
                pattern=".*\S.*"
                placeholder={exampleName}
                spellcheck={false}
                value={draft.name}
                onInput={(event) => change({ name: event.currentTarget.value })}
              />
            </Field>
          </div>
        )}
        <Card
          title="EPL"
          actions={
            <>
              {verdict && <Badge tone={verdict.valid ? "good" : "bad"}>{verdict.valid ? "valid" : "has errors"}</Badge>}
              {blank && (
                <Select
                  label="Example"
                  options={[["", "Start from an example"], ...Object.keys(examples)]}
                  value=""
                  onChange={(title) => setText(examples[title] ?? "")}
                />
              )}
              {kind === "rules" && (
                <>
                  <Button icon={Zap} disabled={!fresh?.rules.length} onClick={() => setAddingTo(fresh ?? undefined)}>
                    Add an action
                  </Button>
                  <Button icon={FlaskConical} disabled={blank} onClick={tryIt}>
                    Try
                  </Button>
                </>
              )}
              <Button kind="primary" icon={Save} disabled={blank || saving} onClick={() => save()}>
                Save
              </Button>
            </>
          }
        >
          <Editor
            view={view}
            label="EPL"
            initial={draft.text}
            hint={hint}
            problems={problems}
            complete={(context) => (vocabulary ? complete(vocabulary, context) : null)}
            onChange={(text) => {
              change({ text });
              setFailure(undefined);
            }}
            shortcuts={{ "Mod-s": () => save(), "Mod-Enter": tryIt }}
          />
          <div class="editor-footer stack tight small">
            {shaped.length > 0 && (
              <Facts
                of={Object.fromEntries(
                  shaped.map((rule) => [
                    shaped.length > 1 ? rule.name : "Columns",
                    <Columns key={rule.name} of={rule.columns} />,
                  ]),
                )}
              />
            )}
            <p class="muted">
              <kbd>Ctrl+Space</kbd> completes
              {kind === "rules" && (
                <>
                  , <kbd>Ctrl+Enter</kbd> tries
                </>
              )}{" "}
              and <kbd>Ctrl+S</kbd> saves the {noun}.
            </p>
          </div>
        </Card>
        {failure !== undefined && (
          <Notice tone="bad">
            <p>Not saved: {refusal}</p>
            {hasStatus(failure, "conflict") && (
              <>
                <a href={path(name)}>See what is there</a>, or{" "}
                <button type="button" class="info" onClick={() => save(true)}>
                  replace it
                </button>
                .
              </>
            )}
          </Notice>
        )}
        {check.error !== undefined && <Notice tone="warn">Not checked: {messageOf(check.error)}</Notice>}
        <Faults of={verdict?.diagnostics} source={verdict?.source} onJump={jump} />
        {trial && <Trial name={trial.name} text={trial.text} round={trial.round} stale={trial.text !== draft.text} />}
      </div>
      <SchemaBrowser schemas={vocabulary?.schemas ?? []} />
      {addingTo && (
        <AddAction
          rules={addingTo.rules}
          onClose={() => setAddingTo(undefined)}
          onAdd={(index, annotation) => view.current && annotate(view.current, addingTo, index, annotation)}
        />
      )}
    </div>
  );
}
