import type { VNode } from "preact";
import type { TaskDetail } from "../../board/api.js";
import { QuestionNote } from "../board/question.js";
import { useLive } from "../data/live.js";
import { TextField } from "../editing/text-field.js";
import { Markdown } from "../markdown/markdown.js";
import { Button } from "../ui/controls.js";
import { When, Who } from "../ui/marks.js";
import { useNoteDraft } from "./prompt.js";

function NewNote({ id }: { id: string }): VNode {
  const { act } = useLive();
  const { value: note, requestId, set, clear } = useNoteDraft(id);
  async function add(): Promise<void> {
    if (await act("update_plan", { tasks: [{ id, note }], requestId }, `Added a note to ${id}.`)) clear();
  }
  return (
    <div class="compose">
      <TextField label="A note" rows={1} placeholder="A note for its builder" value={note} onInput={set} />
      <Button disabled={note.trim() === ""} onClick={add}>
        Add note
      </Button>
    </div>
  );
}

/** All that has been asked and said about a task. */
export function Notes({ task: { id, notes, questions, versions } }: { task: TaskDetail }): VNode {
  return (
    <>
      {questions.length > 0 && <h3>Questions</h3>}
      {questions.map((question) => (
        <article key={question.id} class="note">
          <QuestionNote question={question} versions={versions} />
        </article>
      ))}
      <h3>Notes</h3>
      {notes.map(({ author, time, text }, index) => (
        <article key={index} class="note">
          <div class="line small">
            {author && <Who name={author} />}
            <span class="soft">{time && <When time={time} />}</span>
          </div>
          <Markdown text={text} />
        </article>
      ))}
      {!useLive().pulse.readOnly && <NewNote id={id} />}
    </>
  );
}
