import { classHighlighter, highlightCode } from "@lezer/highlight";
import type { ComponentChild } from "preact";
import { useMemo } from "preact/hooks";
import { epl } from "./language";

/** EPL to read, coloured as in the editor. */
export function Code({ text }: { text: string }) {
  const pieces = useMemo(() => {
    const found: ComponentChild[] = [];
    const add = (piece: string, classes: string) => found.push(classes ? <span class={classes}>{piece}</span> : piece);
    highlightCode(text, epl.parser.parse(text), classHighlighter, add, () => found.push("\n"));
    return found;
  }, [text]);
  return <pre class="code">{pieces}</pre>;
}
