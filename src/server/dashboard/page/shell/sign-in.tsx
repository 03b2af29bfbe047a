import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { asFailure, fetchCommand, signIn } from "../data/client.js";
import { Logo } from "../ui/icon.js";
import { Problem } from "../ui/layout.js";

interface Props {
  readonly problem: string | undefined;
  /** Whether the page was open until a moment ago. */
  readonly hasEnded: boolean;
  readonly onDone: () => void;
}

function WaysIn(): VNode | null {
  const [command, setCommand] = useState<string | null>();
  useEffect(() => void fetchCommand().then(setCommand, () => setCommand(null)), []);
  if (command === undefined) return null;
  const [token, link] = ["token owner", "dashboard"].map((words) => (command ? `${command} ${words}` : words));
  return (
    <p class="soft small">
      {command ? "Where you started Baton," : "Baton's command"} <code>{token}</code> shows the token, and{" "}
      <code>{link}</code> prints a link that signs you in.
    </p>
  );
}

export function SignIn({ problem, hasEnded, onDone }: Props): VNode {
  const [refusal, setRefusal] = useState(problem);
  const field = useRef<HTMLInputElement>(null);
  const isSent = useRef(false);
  useEffect(() => {
    document.title = "Sign in · Baton";
    field.current?.focus();
  }, []);

  function submit(event: Event): void {
    event.preventDefault();
    // Two sign-ins at once could leave the browser with the cookie of one and the key of the other.
    if (isSent.current) return;
    isSent.current = true;
    signIn({ token: field.current?.value ?? "" }).then(onDone, (error: unknown) => {
      isSent.current = false;
      setRefusal(asFailure(error).message);
    });
  }
  return (
    <main class="sign-in">
      <div class="brand">
        <Logo /> Baton
      </div>
      <form class="panel" onSubmit={submit}>
        <h1>Sign in to the dashboard</h1>
        <p class="soft">
          {hasEnded
            ? "Your sign-in has ended. Sign in again to go on where you were."
            : "Watch the agents, and take a change back."}
        </p>
        {refusal && <Problem>{refusal}</Problem>}
        <label class="field">
          Owner's token
          <input ref={field} type="password" autocomplete="current-password" required />
        </label>
        <button class="button primary">Sign in</button>
      </form>
      <WaysIn />
    </main>
  );
}
