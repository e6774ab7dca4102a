import type { NodeDescription } from "../../api/schema";

/** Whether a node's allow list may have one of the names. The node decides; this only spares the user a refusal. */
export function allows(node: NodeDescription, ...names: string[]): boolean {
  return node.allow.some((pattern) => {
    if (/[[\\]/.test(pattern)) return true;
    const form = new RegExp(
      `^${pattern
        .replace(/[.+^$(){}|\]]/g, "\\$&")
        .replaceAll("?", "[^/]")
        .replaceAll("*", "[^/]*")}$`,
    );
    return names.some((name) => form.test(name));
  });
}

export const allowsWriting = (node: NodeDescription, probe: string, attribute: string) =>
  allows(node, "probe_platform.set", `${probe}.${attribute}`);

export function NotAllowed({ node, name, purpose }: { node: NodeDescription; name: string; purpose: string }) {
  return (
    <p class="muted small">
      To {purpose}, list <code>{name}</code> under <code>probe_platform::allow</code> on {node.name}.
    </p>
  );
}
