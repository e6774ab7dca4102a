import { useState } from "preact/hooks";
import { Notice, type Tone } from "./layout";

type Toast = { id: number; tone: Tone; message: string };

let change: (update: (shown: Toast[]) => Toast[]) => void = () => {};
let lastId = 0;

/** Shows a message for a while, in a corner. */
export function toast(tone: Tone, message: string) {
  const id = ++lastId;
  change((shown) => [...shown.slice(-2), { id, tone, message }]);
  setTimeout(() => change((shown) => shown.filter((other) => other.id !== id)), tone === "bad" ? 12_000 : 4000);
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

export function Toasts() {
  const [shown, setShown] = useState<Toast[]>([]);
  change = setShown;
  return (
    <div class="toasts" aria-live="polite">
      {shown.map(({ id, tone, message }) => (
        <Notice key={id} tone={tone}>
          {message}
        </Notice>
      ))}
    </div>
  );
}
