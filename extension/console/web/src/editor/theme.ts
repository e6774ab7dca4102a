import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const mark = (color: string) => ({
  content: "normal",
  width: "8px",
  height: "8px",
  margin: "5px 0 0 4px",
  borderRadius: "50%",
  background: color,
});

/** The colours are the page's variables, which reach into the editor's shadow root. */
export const theme = [
  EditorView.theme({
    "&": { fontSize: "13px", maxHeight: "65vh" },
    "&.cm-focused": { outline: "2px solid var(--accent)", outlineOffset: "-1px", borderRadius: "2px" },
    ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.65" },
    ".cm-content": { minHeight: "220px", padding: "10px 0", caretColor: "var(--text)" },
    ".cm-gutters": { background: "transparent", border: "none", color: "var(--muted)" },
    ".cm-lineNumbers .cm-gutterElement": { padding: "0 10px 0 0" },
    ".cm-placeholder": { color: "var(--muted)" },
    ".cm-selectionMatch, &.cm-focused .cm-matchingBracket": { background: "var(--selected)" },
    ".cm-lint-marker-error": mark("var(--bad)"),
    ".cm-lint-marker-warning": mark("var(--warn)"),
    ".cm-lintRange-error": { backgroundImage: "none", textDecoration: "underline wavy var(--bad)" },
    ".cm-lintRange-warning": { backgroundImage: "none", textDecoration: "underline wavy var(--warn)" },
    ".cm-tooltip, .cm-panels": { maxWidth: "640px", background: "var(--surface)", color: "var(--text)" },
    ".cm-tooltip": { border: "1px solid var(--border)", borderRadius: "6px", boxShadow: "var(--shadow)" },
    ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono)", maxHeight: "16em" },
    ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 10px" },
    ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--selected)", color: "var(--text)" },
    ".cm-completionMatchedText": { textDecoration: "none", color: "var(--accent)", fontWeight: "600" },
    ".cm-completionDetail": { marginLeft: "1.5em", color: "var(--muted)", fontStyle: "normal" },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.keyword, color: "var(--code-keyword)" },
      { tag: tags.string, color: "var(--code-string)" },
      { tag: [tags.number, tags.atom], color: "var(--code-number)" },
      { tag: [tags.typeName, tags.macroName], color: "var(--code-function)" },
      { tag: tags.meta, color: "var(--code-annotation)" },
      { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
    ]),
  ),
];
