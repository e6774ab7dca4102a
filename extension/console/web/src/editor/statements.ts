const stringOrComment = /'(\\.|[^'\\\n])*'?|"(\\.|[^"\\\n])*"?|\/\*[\s\S]*?(\*\/|$)|\/\/.*|--\s.*/g;

export interface Statement {
  from: number;
  /** Its text, with spaces in place of strings and comments. */
  code: string;
}

export function statementsOf(text: string): Statement[] {
  const code = text.replace(stringOrComment, (found) => found.replace(/./g, " "));
  return [...code.matchAll(/[^;\s][^;]*/g)].map((found) => ({ from: found.index, code: found[0] }));
}
