import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { get, hasStatus, loggedOut, send, sessionKey } from "../api/client";

/** Who is looking, and what this collector has to show. */
export interface Session {
  name: string;
  operator: boolean;
  node: string;
  processors: string[];
  clustered: boolean;
  /** The ids of this node's own probes. */
  probes: string[];
}

export const SessionContext = createContext<Session>({
  name: "",
  operator: false,
  node: "",
  processors: [],
  clustered: false,
  probes: [],
});

export const useSession = () => useContext(SessionContext);

export async function logIn(proof: { code: string } | { authorization: string }) {
  const [body, headers] = "code" in proof ? [proof, undefined] : [{}, proof];
  localStorage.setItem(sessionKey, (await send("post", "/session", {}, body, { headers })).key);
}

export async function logOut() {
  await send("delete", "/session", {});
  localStorage.removeItem(sessionKey);
  sessionStorage.clear(); // the drafts
  dispatchEvent(new Event(loggedOut));
}

/** Returns null if no one is logged in. */
export async function loadSession(): Promise<Session | null> {
  try {
    const [{ name, role }, { node, processors, clustered }, probes] = await Promise.all([
      get("/session", {}),
      get("/overview", { processor: "" }),
      get("/nodes/{node}/probes", { node: "local" }).catch(() => []), // there may be no probe_platform
    ]);
    return { name, operator: role === "operator", node, processors, clustered, probes: probes.map((probe) => probe.id) };
  } catch (error) {
    if (hasStatus(error, "unauthorized")) return null;
    throw error;
  }
}
