import { get, send } from "./client";

export const listProbes = (node: string, signal?: AbortSignal) => get("/nodes/{node}/probes", { node }, signal);

export const readAttribute = (node: string, probe: string, attribute: string, signal?: AbortSignal) =>
  get("/nodes/{node}/probes/{probe}/attributes/{attribute}", { node, probe, attribute }, signal);

export const writeAttribute = (node: string, probe: string, attribute: string, value: unknown) =>
  send("put", "/nodes/{node}/probes/{probe}/attributes/{attribute}", { node, probe, attribute }, value);

export const callOperation = (
  node: string,
  probe: string,
  operation: string,
  parameters: Record<string, unknown> = {},
  signal?: AbortSignal,
) => send("post", "/nodes/{node}/probes/{probe}/operations/{operation}", { node, probe, operation }, parameters, { signal });
