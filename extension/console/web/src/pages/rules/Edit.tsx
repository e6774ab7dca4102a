import { useRoute } from "preact-iso";
import { get } from "../../api/client";
import { useSession } from "../../app/session";
import { Card, Empty, Page } from "../../ui/layout";
import { Loaded, useQuery } from "../../ui/query";
import { type Kind, kinds } from "./kinds";
import { Workbench } from "./Workbench";

function Edit({ kind }: { kind: Kind }) {
  const { operator } = useSession();
  const { name } = useRoute().params;
  const query = useQuery(async (signal) => (name ? get(`/${kind}/{name}`, { name }, signal) : null), [kind, name]);
  const { title, noun, path } = kinds[kind];
  return (
    <Page
      title={name ? `Edit ${name}` : `New ${noun}`}
      parent={name ? { title: name, href: path(name) } : { title, href: `/${kind}` }}
    >
      <Loaded query={query}>
        {(stored) => {
          if (!operator)
            return (
              <Card>
                <Empty title="Viewers cannot edit">Log in with an operator's token.</Empty>
              </Card>
            );
          if (stored && !stored.version)
            return (
              <Card>
                <Empty title={`This ${noun} was not written in the console`}>Change it in its file.</Empty>
              </Card>
            );
          const storedName = stored && "stored_as" in stored ? stored.stored_as : name;
          return (
            <Workbench kind={kind} stored={{ name: storedName ?? "", text: stored?.text ?? "", version: stored?.version ?? 0 }} />
          );
        }}
      </Loaded>
    </Page>
  );
}

export const EditRule = () => <Edit kind="rules" />;
export const EditSchema = () => <Edit kind="schemas" />;
