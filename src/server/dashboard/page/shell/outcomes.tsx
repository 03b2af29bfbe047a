import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Failure } from "../../api.js";
import { asFailure, sendAction } from "../data/client.js";
import type { Live } from "../data/live.js";
import { linkTo } from "../data/route.js";
import { Button, Dialog } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";

const TOAST_MS = 5_000;

interface Toast {
  readonly text: string;
  readonly notes: readonly string[];
}

interface Refused {
  readonly failure: Failure;
  /** Ends the question. With true, the claim in the way is freed and the action is tried again. */
  readonly answer: (overrule: boolean) => void;
}

function claimInTheWay({ code, details }: Failure): string | undefined {
  return code === "CLAIMED" && typeof details?.taskId === "string" ? details.taskId : undefined;
}

/** The file whose later change stands in the way of an undo. An edit made outside Baton is in no list. */
function fileInTheWay({ code, details }: Failure): string | undefined {
  return code === "CONFLICT" && details?.changeId && typeof details.path === "string" ? details.path : undefined;
}

const inLocalTime = (text: string): string =>
  text.replaceAll(/(?<= at )\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => new Date(time).toLocaleString());

function RefusalDialog({ failure, answer }: Refused): VNode {
  const taskId = claimInTheWay(failure);
  const path = fileInTheWay(failure);
  const [reason = "", ...evidence] = failure.message.split("\n");
  return (
    <Dialog title={taskId ? "An agent is working there" : "That did not work"} onClose={() => answer(false)}>
      <p role="alert">{inLocalTime(reason)}</p>
      {evidence.length > 0 && <pre>{evidence.join("\n").trim()}</pre>}
      {path && <p>Nothing was changed. Undo the later change first, and then this one.</p>}
      <footer>
        <Button onClick={() => answer(false)}>{taskId ? "Leave it" : "OK"}</Button>
        {path && (
          <a class="button primary" href={linkTo("changes", { path })} onClick={() => answer(false)}>
            Show the file's changes
          </a>
        )}
        {taskId && (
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
  const [toast, setToast] = useState<Toast>();
  const [refused, setRefused] = useState<Refused>();
  useEffect(() => {
    const timer = setTimeout(() => setToast(undefined), TOAST_MS * (1 + (toast?.notes.length ?? 0)));
    return () => clearTimeout(timer);
  }, [toast]);

  const act: Live["act"] = async (name, args, success) => {
    for (let inTheWay: string | undefined; ;) {
      try {
        if (inTheWay) await sendAction("claim_task", { taskId: inTheWay, release: true, takeOver: true });
        const done = await sendAction(name, args).finally(onActed);
        setToast({ text: typeof success === "string" ? success : success(done), notes: done.notes });
        return true;
      } catch (error) {
        const { failure } = asFailure(error);
        setToast(undefined);
        const overrule = await new Promise<boolean>((answer) => setRefused({ failure, answer }));
        setRefused(undefined);
        if (!overrule) return false;
        inTheWay = claimInTheWay(failure);
      }
    }
  };

  const outcomes = (
    <>
      {refused && <RefusalDialog {...refused} />}
      <div class="toasts" role="status">
        {toast && (
          <div class="toast">
            <Icon name="check" />
            <div>
              {toast.text}
              {toast.notes.map((note) => (
                <small key={note}>{note}</small>
              ))}
            </div>
          </div>
        )}
      </div>
    </>
  );
  return { act, outcomes };
}
