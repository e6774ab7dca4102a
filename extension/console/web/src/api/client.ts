import type { Answer, Diagnostic, paths } from "./schema";

type Method = "get" | "put" | "post" | "delete";
type PathWith<M extends Method> = { [P in keyof paths]: paths[P][M] extends { responses: unknown } ? P : never }[keyof paths];
type Part<T> = [NonNullable<T>] extends [never] ? unknown : NonNullable<T>;
/** An operation's path and query parameters, as one object. */
type ParametersOf<O> = O extends { parameters: { path?: infer P; query?: infer Q } } ? Part<P> & Part<Q> & object : never;
type BodyOf<O> = O extends { requestBody?: { content: infer C } } ? C[keyof C] : never;
type ContentOf<O, Media extends string> = O extends { responses: { 200: { content: Record<Media, infer C> } } } ? C : never;
type ValueOf<O> = ContentOf<O, "application/json"> extends { value: infer V } ? V : never;

export class ApiError extends Error {
  readonly status: string;
  readonly diagnostics: Diagnostic[];

  constructor({ status, error, diagnostics }: Answer) {
    super(error);
    this.status = status;
    this.diagnostics = diagnostics ?? [];
  }
}

export const hasStatus = (error: unknown, status: string) => error instanceof ApiError && error.status === status;

/** The session's other half is a cookie that scripts cannot read. */
export const sessionKey = "reflex.session";
/** Sent to the window when the collector no longer knows the session. */
export const loggedOut = "reflex-logged-out";
/** The cep processor that the pages are about, or "" for the first. */
export const processor = new URLSearchParams(location.search).get("processor") ?? "";

function address(path: string, parameters: object): string {
  const rest: Record<string, unknown> = {
    ...(/^\/(rules|schemas|matches|alerts|overview|cluster)/.test(path) && { processor }),
    ...parameters,
  };
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = encodeURIComponent(String(rest[name]));
    delete rest[name];
    return value;
  });
  const pairs = Object.entries(rest).flatMap(([name, values]) => [values ?? ""].flat().map((value) => [name, String(value)]));
  const query = new URLSearchParams(pairs.filter(([, value]) => value !== ""));
  return `/api/v1${filled}${query.size ? `?${query}` : ""}`;
}

/** Keeps the digits of an integer that a JavaScript number would round, as text: it is most likely an id. */
export function parseExactly(json: string) {
  const keepDigits = (_key: string, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "") ? context?.source : value;
  return JSON.parse(json, /[:,[]-?\d{16}/.test(json) ? keepDigits : undefined);
}

interface Options {
  signal?: AbortSignal;
  headers?: Record<string, string>;
}

async function request(
  method: Method,
  path: string,
  parameters: object,
  body: unknown,
  { signal, headers }: Options,
): Promise<Answer> {
  const isRule = typeof body === "string" && /^\/(rules|schemas)/.test(path);
  const response = await fetch(address(path, parameters), {
    method: method.toUpperCase(),
    signal,
    body: isRule ? body : JSON.stringify(body),
    headers: {
      "Content-Type": isRule ? "text/plain" : "application/json",
      "Reflex-Session-Key": localStorage.getItem(sessionKey) ?? "",
      ...headers,
    },
  }).catch(() => {
    throw new ApiError({ status: "offline", error: "The collector cannot be reached." });
  });
  if (response.headers.get("Content-Type") !== "application/json") {
    throw new ApiError({
      status: "failed",
      error: `Something other than the collector answered, with status ${response.status}.`,
    });
  }
  const answer: Answer = parseExactly(await response.text());
  if (response.status === 401) dispatchEvent(new Event(loggedOut));
  if (!response.ok) throw new ApiError(answer);
  return answer;
}

/** One page of a list, and the length of the whole. */
export async function list<P extends PathWith<"get">>(path: P, parameters: ParametersOf<paths[P]["get"]>, signal?: AbortSignal) {
  const { value, total } = await request("get", path, parameters, undefined, { signal });
  return { items: value as ValueOf<paths[P]["get"]>, total: total ?? 0 };
}

export async function get<P extends PathWith<"get">>(path: P, parameters: ParametersOf<paths[P]["get"]>, signal?: AbortSignal) {
  return (await list(path, parameters, signal)).items;
}

export async function send<M extends Method, P extends PathWith<M>>(
  method: M,
  path: P,
  parameters: ParametersOf<paths[P][M]>,
  body?: BodyOf<paths[P][M]>,
  options: Options = {},
) {
  return (await request(method, path, parameters, body, options)).value as ValueOf<paths[P][M]>;
}

/** The address of a download or a stream, which cannot have headers. */
export function urlOf<P extends PathWith<"get">>(path: P, parameters: ParametersOf<paths[P]["get"]>): string {
  return address(path, { ...parameters, session_key: localStorage.getItem(sessionKey) });
}
