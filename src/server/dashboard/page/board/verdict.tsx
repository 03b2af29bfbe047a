import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { LIMITS } from "../../../../base/limits.js";
import { useLive } from "../data/live.js";
import { Button, Dialog } from "../ui/controls.js";

/** The two answers to a task in review. */
export function Verdict({ id }: { id: string }): VNode {
  const { act, pulse } = useLive();
  const [asking, setAsking] = useState(false);
  const [note, setNote] = useState("");
  const accept = (): Promise<boolean> => act("update_plan", { tasks: [{ id, status: "done" }] }, `${id} is done.`);
  async function sendBack(): Promise<void> {
    if (await act("update_plan", { tasks: [{ id, status: "todo", note }] }, `${id} went back.`)) setAsking(false);
  }
  return (
    <>
      <Button label={`Send back ${id}`} disabled={pulse.readOnly} onClick={() => setAsking(true)}>
        Send back
      </Button>
      <Button kind="primary" label={`Accept ${id}`} disabled={pulse.readOnly} onClick={accept}>
        Accept
      </Button>
      {asking && (
        <Dialog title={`Send ${id} back`} onClose={() => setAsking(false)}>
          <label class="field">
            What should change?
            <textarea
              autofocus
              rows={4}
              maxLength={LIMITS.handoffTextCharacters}
              placeholder="The agent that takes the task next reads this."
              value={note}
              onInput={(event) => setNote(event.currentTarget.value)}
            />
          </label>
          <footer>
            <Button onClick={() => setAsking(false)}>Cancel</Button>
            <Button kind="primary" disabled={note.trim() === ""} onClick={sendBack}>
              Send back
            </Button>
          </footer>
        </Dialog>
      )}
    </>
  );
}
