import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Actions, Failure } from "../../api.js";
import { asFailure, type RequestFailed, sendAction } from "../data/client.js";
import type { Live } from "../data/live.js";
import { linkTo } from "../data/route.js";
import { Button, Dialog } from "../ui/controls.js";
import { inLocalTime } from "../ui/marks.js";
import { type Success, Toast } from "./toast.js";

interface Refused {
  readonly error: RequestFailed;
  /** Ends the question. With true, the claim in the way is freed and the action is tried again. */
  readonly answer: (overrule: boolean) => void;
}

function claimInTheWay({ code, details: { taskId, holder } = {} }: Failure): Actions["free_claim"] | undefined {
  return code === "CLAIMED" && typeof taskId === "string" && typeof holder === "string"
    ? { taskId, holder }
    : undefined;
}

/** The file whose later change stands in the way of an undo. An edit made outside Baton is in no list. */
function fileInTheWay({ code, details }: Failure): string | undefined {
  return code === "CONFLICT" && details?.changeId && typeof details.path === "string" ? details.path : undefined;
}

function NoAnswerDialog({ answer }: Refused): VNode {
  return (
    <Dialog title="No answer came" onClose={() => answer(false)}>
      <p role="alert">It is not known whether Baton did that. Once the page is live, look before you try again.</p>
      <footer>
        <Button onClick={() => answer(false)}>OK</Button>
      </footer>
    </Dialog>
  );
}

function RefusalDialog({ error: { failure }, answer }: Refused): VNode {
  const claim = claimInTheWay(failure);
  const path = fileInTheWay(failure);
  const [reason = "", ...evidence] = failure.message.split("\n");
  return (
    <Dialog title={claim ? "An agent is working there" : "That did not work"} onClose={() => answer(false)}>
      <p role="alert">{inLocalTime(reason)}</p>
      {evidence.length > 0 && <pre>{evidence.join("\n").trim()}</pre>}
      {path && <p>Nothing was changed. Undo the later change first, and then this one.</p>}
      <footer>
        <Button onClick={() => answer(false)}>{claim ? "Leave it" : "OK"}</Button>
        {path && (
          <a class="button primary" href={linkTo("changes", { path })} onClick={() => answer(false)}>
            Show the file's changes
          </a>
        )}
        {claim && (
          <Button kind="primary" onClick={() => answer(true)}>
            Free the claim and go on
          </Button>
        )}
      </footer>
    </Dialog>
  );
}

/** Runs actions. A success is a passing note, and a failure stays until it has been read. */
export function useOutcomes(onActed: () => void): { act: Live["act"]; outcomes: VNode } {
  const [toast, setToast] = useState<Success>();
  const [refused, setRefused] = useState<Refused>();

  const act: Live["act"] = async (name, args, success) => {
    for (let inTheWay: Actions["free_claim"] | undefined; ;) {
      try {
        if (inTheWay) await sendAction("free_claim", inTheWay);
        const done = await sendAction(name, args).finally(onActed);
        const { notes, warnings = [], needsCommit } = done;
        setToast({
          text: typeof success === "string" ? success : success(done),
          notes: notes.map(inLocalTime),
          warnings,
          next: needsCommit ? { label: "Commit the undo", href: linkTo("changes", { commit: true }) } : undefined,
        });
        return true;
      } catch (thrown) {
        const error = asFailure(thrown);
        setToast(undefined);
        const overrule = await new Promise<boolean>((answer) => setRefused({ error, answer }));
        setRefused(undefined);
        if (!overrule) return false;
        inTheWay = claimInTheWay(error.failure);
      }
    }
  };

  const outcomes = (
    <>
      {refused && (refused.error.status === 0 ? <NoAnswerDialog {...refused} /> : <RefusalDialog {...refused} />)}
      <Toast success={toast} onEnd={() => setToast(undefined)} />
    </>
  );
  return { act, outcomes };
}
