const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (n: number) => whole.format(n);

/** A rate or a measure, to three digits. */
export const amount = (n: number) => (Math.abs(n) < 10_000 ? rounded : compact).format(n);

export const plural = (n: number, one: string, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;

export function bytes(n: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  return `${amount(n / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export function duration(seconds: number): string {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${Number(seconds.toFixed(1))} s`;
  const s = Math.round(seconds);
  const two = (large: number, unit: string, small: number, next: string) =>
    `${Math.floor(large)} ${unit}${small >= 1 ? ` ${Math.floor(small)} ${next}` : ""}`;
  if (s < 3600) return two(s / 60, "min", s % 60, "s");
  if (s < 86400) return two(s / 3600, "h", (s % 3600) / 60, "min");
  return two(s / 86400, "d", (s % 86400) / 3600, "h");
}

/** As in 2030-01-31 23:59:59.123, in the browser's zone. */
export function localTime(time: string | number): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return String(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, -1).replace("T", " ");
}

/** Any JSON value as text, with strings as they are. */
export const text = (value: unknown) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/** Tests whether a text has every word of a search, in any case. */
export function searchFor(search: string): (within: string) => boolean {
  const words = search.toLowerCase().split(/\s+/);
  return (within) => {
    const lower = within.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
