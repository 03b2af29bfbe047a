import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { asFailure, type RequestFailed, signIn } from "../data/client.js";
import { useFetched } from "../data/live.js";
import { ProjectsPage } from "../projects/projects.js";
import { Problem } from "../ui/layout.js";
import { Shell } from "./shell.js";
import { SignIn } from "./sign-in.js";

const PULSE_MS = 1_000;

/** Counts seconds while the page is in view. Plain requests pass every tunnel, which an event stream does not. */
function useBeat(): number {
  const [beat, setBeat] = useState(0);
  useEffect(() => {
    const step = (): void => setBeat((last) => (document.hidden ? last : last + 1));
    const timer = setInterval(step, PULSE_MS);
    document.addEventListener("visibilitychange", step);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", step);
    };
  }, []);
  return beat;
}

const codeInAddress = (): string | undefined => /^#code=([\w-]+)/.exec(location.hash)?.[1];

/** If Baton answers, only this project is away, and the others are offered. */
function Unreachable({ error }: { error: RequestFailed }): VNode {
  return (
    <main class="page">
      <Problem>{error.message}</Problem>
      {!error.isTransient && <ProjectsPage />}
    </main>
  );
}

function Watching({ onSignedOut }: { onSignedOut: (wasIn: boolean) => void }): VNode | null {
  const [actions, setActions] = useState(0);
  const { data: pulse, error } = useFetched("pulse", {}, useBeat(), actions);
  const isSignedOut = error?.status === 401;
  useEffect(() => (isSignedOut ? onSignedOut(pulse !== undefined) : undefined), [isSignedOut]);
  if (isSignedOut) return null;
  if (pulse === undefined) return error ? <Unreachable error={error} /> : null;
  return <Shell pulse={pulse} trouble={error} actions={actions} onActed={() => setActions((last) => last + 1)} />;
}

export function App(): VNode | null {
  const [stage, setStage] = useState<"link" | "form" | "in">(codeInAddress() ? "link" : "in");
  const [linkProblem, setLinkProblem] = useState<string>();
  const [hasEnded, setHasEnded] = useState(false);

  useEffect(() => {
    function followLink(): void {
      const code = codeInAddress();
      if (code === undefined) return;
      history.replaceState(null, "", location.pathname + location.search);
      setStage("link");
      // After a used link the page is tried all the same: this browser may be the one that used it.
      void signIn({ code })
        .catch((error: unknown) => setLinkProblem(asFailure(error).message))
        .then(() => setStage("in"));
    }
    followLink();
    addEventListener("hashchange", followLink);
    return () => removeEventListener("hashchange", followLink);
  }, []);

  function enter(): void {
    setLinkProblem(undefined);
    setStage("in");
  }
  function leave(wasIn: boolean): void {
    if (wasIn) setLinkProblem(undefined);
    setHasEnded(wasIn);
    setStage("form");
  }
  if (stage === "link") return null;
  return stage === "in" ? (
    <Watching onSignedOut={leave} />
  ) : (
    <SignIn problem={linkProblem} hasEnded={hasEnded} onDone={enter} />
  );
}
