import { useState } from "preact/hooks";

export interface Draft {
  name: string;
  text: string;
  /** The version that it was begun from, or 0 if it is new. */
  version: number;
}

/** A draft that outlives a reload, a look at another page and the end of a session. `offered` comes from a link. */
export function useDraft(key: string, stored: Draft, offered: Partial<Draft>) {
  const [kept, setKept] = useState<Draft | null>(() => (offered.text ? null : JSON.parse(sessionStorage.getItem(key) ?? "null")));
  const [draft, setDraft] = useState(kept ?? { ...stored, ...offered });
  const forget = () => sessionStorage.removeItem(key);
  return {
    draft,
    restored: kept !== null && kept.text !== stored.text,
    change: (change: Partial<Draft>) =>
      setDraft((old) => {
        const changed = { ...old, ...change };
        if (changed.text === stored.text) forget();
        else sessionStorage.setItem(key, JSON.stringify(changed));
        return changed;
      }),
    discard: () => {
      forget();
      setKept(null);
      setDraft(stored);
    },
  };
}
