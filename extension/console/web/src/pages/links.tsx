import { link } from "../ui/location";

export const rulePath = (name: string) => `/rules/${encodeURIComponent(name)}`;
export const schemaPath = (name: string) => `/schemas/${encodeURIComponent(name)}`;
export const peerPath = (source: string) => link("/peers", { source });

/** Reflex's own reports come as matches, of no rule. */
export const isReport = (rule: string) => /^reflex\.(warning|limit|failure)$/.test(rule);

export const RuleLink = ({ name }: { name: string }) => <a href={isReport(name) ? schemaPath(name) : rulePath(name)}>{name}</a>;

export function Links({ names, path }: { names: string[]; path: (name: string) => string }) {
  return (
    <>
      {names.map((name, index) => (
        <span key={name}>
          {index > 0 && ", "}
          <a href={path(name)}>{name}</a>
        </span>
      ))}
    </>
  );
}
