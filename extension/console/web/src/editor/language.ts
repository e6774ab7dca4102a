import { StreamLanguage, type StringStream } from "@codemirror/language";
import { tags } from "@lezer/highlight";

const words = (list: string) => list.trim().split(/\s+/);

export const keywords = words(`
  after all and any as asc at between by case coalesce constant context copyfrom create cube define delete desc distinct else end
  events every every-distinct exists expression first from full group having in index inherits initiated inner insert into irstream
  is istream join key last left like limit match_recognize matched measures merge not offset on or order outer output partition
  pattern primary regexp right rollup rstream schema select set snapshot start table terminated then unidirectional unique until
  update variable variant when where while window`);
export const units = words("msec sec min hour day week month year seconds minutes hours days weeks months years");
export const types = words("boolean int long double string map object");
const atoms = words("true false null current_timestamp");

const styles = new Map<string, string>([
  ...keywords.map((word) => [word, "keyword"] as const),
  ...types.map((word) => [word, "typeName"] as const),
  ...atoms.map((word) => [word, "atom"] as const),
]);
const length = new RegExp(`^(0x[\\da-f]+|\\d+(\\.\\d+)?(e[+-]?\\d+)?)[ldf]?(\\s+(${units.join("|")})\\b)?`, "i");

function token(stream: StringStream, state: { inComment: boolean }): string | null {
  if (state.inComment || stream.match("/*")) {
    state.inComment = !stream.match(/^.*?\*\//);
    if (state.inComment) stream.skipToEnd();
    return "comment";
  }
  if (stream.eatSpace()) return null;
  if (stream.match(/^(\/\/|--(\s|$)).*/)) return "comment";
  if (stream.match(/^r?('(\\.|[^'\\])*'?|"(\\.|[^"\\])*"?)/)) return "string";
  if (stream.match(/^`[^`]*`?/)) return null;
  if (stream.match(length)) return "number";
  if (stream.match(/^@\w*/)) return "meta";
  if (stream.match(/^(#|timer:)\w*/)) return "call";
  const isProperty = stream.string[stream.pos - 1] === ".";
  if (!stream.match(/^(every-distinct|[\p{L}_][\p{L}\d_]*)/iu)) {
    stream.next();
    return null;
  }
  if (isProperty || stream.peek() === ".") return null;
  return styles.get(stream.current().toLowerCase()) ?? (stream.peek() === "(" ? "call" : null);
}

/** Colours EPL. Whether it is valid is for the collector to say. */
export const epl = StreamLanguage.define({
  name: "epl",
  startState: () => ({ inComment: false }),
  token,
  tokenTable: { call: tags.macroName },
  languageData: { commentTokens: { line: "//", block: { open: "/*", close: "*/" } } },
});

/** A string literal that gives this text. */
export const quote = (text: string) => `'${text.replace(/['\\]/g, "\\$&").replace(/\n/g, "\\u000a")}'`;

/** A name, in backquotes if it needs them. */
export const nameOf = (name: string) => (/^[a-z_][\w.]*$/i.test(name) ? name : `\`${name}\``);
