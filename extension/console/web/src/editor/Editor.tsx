import {
  acceptCompletion,
  autocompletion,
  type CompletionSource,
  closeBrackets,
  closeBracketsKeymap,
  insertBracket,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { type Diagnostic, lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { highlightSelectionMatches } from "@codemirror/search";
import type { Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { epl } from "./language";
import { theme } from "./theme";

/** Lines and columns count from 1, and columns count characters, as the collector's do. */
export interface Position {
  line: number;
  column: number;
}

export interface Problem {
  start: Position;
  length: number;
  severity: "error" | "warning";
  message: string;
}

export function offsetOf(doc: Text, { line, column }: Position): number {
  const { from, text } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  return from + [...text].slice(0, Math.max(column - 1, 0)).join("").length;
}

/** Left to replace coloured text itself, Chrome keeps the colour in an inline style, which the content security policy forbids. */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const { state } = view;
    if (inputType !== "insertText" || !data || state.selection.main.empty) return false;
    view.dispatch(
      insertBracket(state, data) ?? state.update(state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true }),
    );
    return true;
  },
});

interface Props {
  /** Receives the view, through which the text can be changed. */
  view: RefObject<EditorView>;
  label: string;
  initial: string;
  hint: string;
  problems: Problem[] | undefined;
  complete: CompletionSource;
  onChange: (text: string) => void;
  /** By key, as in "Mod-s". */
  shortcuts: Record<string, () => void>;
}

export function Editor(props: Props) {
  const { view, problems } = props;
  const host = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    // In a shadow root, CodeMirror uses constructed style sheets, which a strict content security policy allows.
    const root = host.current?.attachShadow({ mode: "open" });
    const shortcuts = Object.keys(props.shortcuts).map((key) => ({
      key,
      run: () => {
        latest.current.shortcuts[key]?.();
        return true;
      },
    }));
    const created = new EditorView({
      root,
      parent: root,
      doc: props.initial,
      extensions: [
        epl,
        theme,
        lintGutter(),
        lineNumbers(),
        history(),
        bracketMatching(),
        closeBrackets(),
        typeOverSelection,
        highlightSelectionMatches(),
        placeholder(props.hint),
        autocompletion({ override: [(context) => latest.current.complete(context)], icons: false }),
        // Tab is not taken for indenting, so it always leads out of the editor.
        keymap.of([
          ...shortcuts,
          { key: "Tab", run: acceptCompletion },
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
          ...lintKeymap,
        ]),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": props.label }),
        EditorView.updateListener.of((update) => update.docChanged && latest.current.onChange(update.state.doc.toString())),
      ],
    });
    view.current = created;
    return () => created.destroy();
  }, []);

  useEffect(() => {
    const editor = view.current;
    if (!editor || !problems) return;
    const { doc } = editor.state;
    const marks = problems.map(({ start, length, severity, message }): Diagnostic => {
      const from = offsetOf(doc, start);
      const marked = [...doc.sliceString(from, from + 2 * length)].slice(0, length).join("");
      return { from, to: from + marked.length, severity, message };
    });
    editor.dispatch(setDiagnostics(editor.state, marks));
  }, [problems]);

  return <div class="editor" ref={host} />;
}
