import { Undo2 } from "lucide-preact";
import { get } from "../../api/client";
import { useSession } from "../../app/session";
import { Code } from "../../editor/Code";
import { LinkButton } from "../../ui/buttons";
import { Badge, Card } from "../../ui/layout";
import { link } from "../../ui/location";
import { useQuery } from "../../ui/query";
import { Time } from "../../ui/values";
import { type Kind, kinds } from "./kinds";

/** A stored text's history. Without `current`, it has been deleted. */
export function Versions({ kind, name, current }: { kind: Kind; name: string; current?: number }) {
  const { operator } = useSession();
  const { data = [] } = useQuery((signal) => get(`/${kind}/{name}/versions`, { name }, signal), [kind, name, current]);
  const restore = (text: string) =>
    current ? link(`${kinds[kind].path(name)}/edit`, { text }) : link(kinds[kind].fresh, { name, text });
  return (
    <>
      {data.map(({ version, time, by, text, deleted }) => (
        <Card
          key={version}
          title={
            <>
              Version {version}{" "}
              <span class="muted small">
                by {by} at <Time at={time} />
              </span>
            </>
          }
          actions={
            version === current ? (
              <Badge tone="good">current</Badge>
            ) : (
              operator &&
              !deleted && (
                <LinkButton icon={Undo2} href={restore(text)}>
                  Open in the editor
                </LinkButton>
              )
            )
          }
        >
          {deleted ? <p class="padded muted">Deleted.</p> : <Code text={text} />}
        </Card>
      ))}
    </>
  );
}
