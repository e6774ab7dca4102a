import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Dialog } from "./Dialog";
import { messageOf, toast } from "./toasts";

interface Look {
  kind?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  /** Names a button that has only an icon. */
  label?: string;
  disabled?: boolean;
  children?: ComponentChildren;
}

export function Button({
  kind,
  icon: Icon,
  label,
  disabled,
  submit,
  onClick,
  children,
}: Look & { submit?: boolean; onClick?: () => void }) {
  return (
    <button
      type={submit ? "submit" : "button"}
      class={`button ${kind ?? ""}`}
      aria-label={label}
      title={label}
      disabled={disabled}
      onClick={onClick}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function LinkButton({ kind, icon: Icon, href, download, children }: Look & { href: string; download?: boolean }) {
  return (
    <a class={`button ${kind ?? ""}`} href={href} target={download ? "_top" : undefined} download={download ? "" : undefined}>
      {Icon && <Icon />}
      {children}
    </a>
  );
}

interface Request {
  run: () => Promise<unknown>;
  /** What to say once it has worked. */
  done?: string;
  /** A question to ask first. */
  confirm?: string;
}

/** A button that makes a request, and says how it went. */
export function RequestButton({ run, done, confirm, ...look }: Look & Request) {
  const [stage, setStage] = useState<"idle" | "asking" | "running">("idle");
  const start = async () => {
    setStage("running");
    try {
      await run();
      if (done) toast("good", done);
    } catch (error) {
      toast("bad", messageOf(error));
    }
    setStage("idle");
  };
  return (
    <>
      <Button {...look} disabled={look.disabled || stage === "running"} onClick={confirm ? () => setStage("asking") : start} />
      {stage === "asking" && (
        <Dialog title="Are you sure?" onClose={() => setStage("idle")}>
          <p class="value">{confirm}</p>
          <footer>
            <Button onClick={() => setStage("idle")}>Cancel</Button>
            <Button kind="primary" onClick={start}>
              {look.children ?? look.label}
            </Button>
          </footer>
        </Dialog>
      )}
    </>
  );
}
