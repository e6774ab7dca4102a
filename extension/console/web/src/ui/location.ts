import { useLocation } from "preact-iso";

type Parameters = Record<string, string | undefined>;

/** A path with those of the parameters that are not empty. */
export function link(path: string, parameters: Parameters): string {
  const query = new URLSearchParams(Object.entries(parameters).filter((entry): entry is [string, string] => Boolean(entry[1])));
  return query.size ? `${path}?${query}` : path;
}

/** Changes some of the URL's parameters, without adding to the browser's history. */
export function useSetParameters(): (changes: Parameters) => void {
  const { route } = useLocation();
  return (changes) =>
    route(link(location.pathname, { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes }), true);
}

/** State that lives in the URL, so that a link shows the same view. */
export function useParameter(name: string, initial = ""): [string, (value: string) => void] {
  const { query } = useLocation();
  const set = useSetParameters();
  return [query[name] ?? initial, (value) => set({ [name]: value === initial ? undefined : value })];
}
