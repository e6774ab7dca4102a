import { ChevronDown, ChevronRight } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { list } from "../../api/client";
import type { Node } from "../../api/schema";
import { Search } from "../../ui/forms";
import { Badge, Card } from "../../ui/layout";
import { link, useParameter } from "../../ui/location";
import { Loaded, live, useQuery, useSettled } from "../../ui/query";
import { Pager } from "../../ui/Table";
import { peerTones } from "../peers/Peers";

const limit = 100;

/** The nodes, a page at a time, with the chosen one open. */
export function Tree({ node, probe, probes }: { node: string; probe: string | undefined; probes: string[] }) {
  const [search, setSearch] = useParameter("find");
  const q = useSettled(search);
  const [offset, setOffset] = useState(0);
  const query = useQuery((signal) => list("/nodes", { q, offset, limit }, signal), [q, offset], live);
  const last = useRef(query.data);
  last.current = query.data ?? last.current;

  const branch = ({ name, local, peer }: Pick<Node, "name"> & Partial<Node>) => (
    <li key={name}>
      <a href={link("/nodes", { node: name, find: search })} aria-current={name === node && !probe ? "page" : undefined}>
        {name === node ? <ChevronDown /> : <ChevronRight />}
        <span>{name}</span>
        {local && <Badge>this one</Badge>}
        {peer && peer.state !== "alive" && <Badge tone={peerTones[peer.state]}>{peer.state}</Badge>}
      </a>
      {name === node && (
        <ul>
          {probes.map((id) => (
            <li key={id}>
              <a href={link("/nodes", { node, probe: id, find: search })} aria-current={id === probe ? "page" : undefined}>
                <span>{id}</span>
              </a>
            </li>
          ))}
        </ul>
      )}
    </li>
  );

  return (
    <Card>
      <div class="toolbar">
        <Search
          label="Search nodes"
          value={search}
          onChange={(text) => {
            setSearch(text);
            setOffset(0);
          }}
        />
      </div>
      <Loaded query={{ ...query, data: last.current }}>
        {({ items, total }) => (
          <>
            <nav class="tree" aria-label="Nodes and their probes">
              <ul>
                {!items.some((item) => item.name === node) && branch({ name: node })}
                {items.map(branch)}
              </ul>
              {total === 0 && <p class="muted small padded">No nodes match the search.</p>}
              {total === 1 && !q && (
                <p class="muted small padded">
                  No agents are connected. An agent's <code>probe_platform::upstream</code> dials this node's <code>listen</code>.
                </p>
              )}
            </nav>
            <Pager start={offset} size={limit} total={total} onChange={setOffset} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
