import { createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import { setQuery } from "../data/route.js";
import { type Draft, useDraft } from "../editing/drafts.js";
import { TextField } from "../editing/text-field.js";
import { Button, Dialog } from "../ui/controls.js";

export interface Choice {
  readonly label: string;
  readonly kind?: "primary" | "danger";
  /** Resolves to whether it succeeded. */
  readonly run: (note: string) => Promise<boolean>;
}

/** A question before an action on a task. It holds what was shown when it was put, and outlasts the button that put it. */
export interface Prompt {
  readonly taskId: string;
  readonly title: string;
  readonly text?: string | undefined;
  readonly note?: { readonly label: string; readonly isRequired?: boolean };
  readonly choices: readonly Choice[];
}

export const PromptContext = createContext<(prompt: Prompt) => void>(() => {});

export const usePrompt = (): ((prompt: Prompt) => void) => useContext(PromptContext);

/** A task has one unsent note, whichever action it was begun for. */
export const useNoteDraft = (taskId: string): Draft<string> => useDraft(`${taskId} note`, "");

export function PromptDialog({ prompt, onClose }: { prompt: Prompt; onClose: () => void }): VNode {
  const { taskId, title, text, note, choices } = prompt;
  const draft = useNoteDraft(taskId);
  async function choose({ run }: Choice): Promise<void> {
    const isDone = await run(draft.value);
    if (isDone && note) draft.clear();
    // The task shows what is newer, and still has the note.
    if (!isDone) setQuery({ task: taskId });
    onClose();
  }
  return (
    <Dialog title={title} onClose={onClose}>
      {text && <p>{text}</p>}
      {note && (
        <TextField
          autofocus
          rows={4}
          label={note.label}
          placeholder="The agent that takes the task next reads this."
          value={draft.value}
          onInput={draft.set}
        />
      )}
      <footer>
        <Button onClick={onClose}>Cancel</Button>
        {choices.map((choice) => (
          <Button
            key={choice.label}
            kind={choice.kind}
            disabled={note?.isRequired && draft.value.trim() === ""}
            onClick={() => choose(choice)}
          >
            {choice.label}
          </Button>
        ))}
      </footer>
    </Dialog>
  );
}
