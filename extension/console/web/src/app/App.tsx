import { useEffect, useState } from "preact/hooks";
import { LocationProvider } from "preact-iso";
import { loggedOut } from "../api/client";
import { messageOf, Toasts } from "../ui/toasts";
import { Frame } from "./Frame";
import { Login } from "./Login";
import { loadSession, logIn, type Session, SessionContext } from "./session";

export function App() {
  const [session, setSession] = useState<Session | null>();
  const [problem, setProblem] = useState("");
  const enter = async () => setSession(await loadSession());

  useEffect(() => {
    const start = async () => {
      const code = new URLSearchParams(location.hash.slice(1)).get("login");
      if (code) {
        history.replaceState(null, "", location.pathname + location.search);
        await logIn({ code }).catch(() => setProblem("That link has been used or has expired. Log in with a token instead."));
      }
      await enter().catch((error) => {
        setProblem(messageOf(error));
        setSession(null);
      });
    };
    addEventListener(loggedOut, () => setSession((current) => current && null));
    addEventListener("hashchange", start);
    start();
  }, []);

  if (session === undefined) return <p class="loading">Loading…</p>;
  if (session === null) return <Login problem={problem} enter={() => enter().then(() => setProblem(""))} />;
  return (
    <SessionContext.Provider value={session}>
      <LocationProvider>
        <Frame />
      </LocationProvider>
      <Toasts />
    </SessionContext.Provider>
  );
}
