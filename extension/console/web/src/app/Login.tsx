import { useState } from "preact/hooks";
import { hasStatus } from "../api/client";
import { Field, Form } from "../ui/forms";
import { Notice } from "../ui/layout";
import { logIn } from "./session";

const base64 = (text: string) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));

export function Login({ problem, enter }: { problem: string; enter: () => Promise<void> }) {
  const [user, setUser] = useState<string>();
  const [secret, setSecret] = useState("");
  const byToken = user === undefined;
  const submit = async () => {
    await logIn({ authorization: byToken ? `Bearer ${secret.trim()}` : `Basic ${base64(`${user}:${secret}`)}` }).catch(
      (error) => {
        throw hasStatus(error, "unauthorized")
          ? new Error(`The collector does not know that ${byToken ? "token" : "user and password"}.`)
          : error;
      },
    );
    await enter();
  };
  return (
    <main class="login">
      <div class="card stack">
        <h1 class="brand">
          <img src="/icon.svg" alt="" width={32} height={32} />
          Reflex
        </h1>
        {problem && <Notice tone="warn">{problem}</Notice>}
        <Form action="Log in" submit={submit}>
          {!byToken && (
            <Field label="User">
              <input required autocomplete="username" value={user} onInput={(event) => setUser(event.currentTarget.value)} />
            </Field>
          )}
          <Field
            label={byToken ? "Token" : "Password"}
            help={
              byToken &&
              "From the console's section of the collector's config. Or open the link that the collector printed when it started."
            }
          >
            <input
              type="password"
              required
              autofocus
              autocomplete="current-password"
              value={secret}
              onInput={(event) => setSecret(event.currentTarget.value)}
            />
          </Field>
        </Form>
        <p>
          <button type="button" class="info small" onClick={() => setUser(byToken ? "" : undefined)}>
            {byToken ? "Use a user name and password" : "Use a token"}
          </button>
        </p>
      </div>
    </main>
  );
}
