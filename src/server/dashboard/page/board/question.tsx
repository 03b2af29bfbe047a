import type { VNode } from "preact";
import { LIMITS } from "../../../../base/limits.js";
import type { Question } from "../../../../project/views.js";
import type { Seen } from "../../board/api.js";
import { useLive, useView } from "../data/live.js";
import { setQuery } from "../data/route.js";
import { useDraft } from "../editing/drafts.js";
import { TextField } from "../editing/text-field.js";
import { Markdown } from "../markdown/markdown.js";
import { TaskLink } from "../task/metadata.js";
import { Button, Dialog } from "../ui/controls.js";
import { Await } from "../ui/layout.js";
import { Who } from "../ui/marks.js";

interface Props {
  readonly question: Question;
  readonly versions: Seen;
}

export function Answers({ question: { id, options }, versions }: Props): VNode {
  const { act, pulse } = useLive();
  const draft = useDraft(`${id} answer`, "");
  async function answer(text: string): Promise<void> {
    const request = { answers: [{ id, text }], seen: { [id]: versions[id] ?? "" } };
    if (await act("update_plan", request, `Answered ${id}.`)) draft.clear();
  }
  return (
    <div class="stack">
      {options.length > 0 && (
        <div class="options">
          {options.map((option) => (
            <Button key={option} disabled={pulse.readOnly} onClick={() => answer(option)}>
              {option}
            </Button>
          ))}
        </div>
      )}
      <div class="compose">
        <TextField
          rows={1}
          label={`Your answer to ${id}`}
          placeholder={options.length > 0 ? "Or in your own words" : "Your answer"}
          maxLength={LIMITS.questionCharacters}
          value={draft.value}
          onInput={draft.set}
        />
        <Button
          kind="primary"
          label={`Answer ${id}`}
          disabled={pulse.readOnly || draft.value.trim() === ""}
          onClick={() => answer(draft.value)}
        >
          Answer
        </Button>
      </div>
    </div>
  );
}

/** A question with its answer, or the means to give one. */
export function QuestionNote({ question, versions }: Props): VNode {
  const { id, from, to, answer, answeredBy } = question;
  const unsent = useDraft(`${id} answer`, "").value;
  return (
    <div class="stack">
      <div class="line small">
        <Who name={from} />
        <span class="soft">
          {id} for {to}
        </span>
      </div>
      <Markdown text={question.question} />
      {answer !== null && (
        <div class="answer">
          <p class="small soft">Answered by {answeredBy}</p>
          <Markdown text={answer} />
        </div>
      )}
      {(answer === null || unsent !== "") && <Answers question={question} versions={versions} />}
    </div>
  );
}

/** Where a notification's link leads. */
export function QuestionDialog({ id }: { id: string }): VNode {
  const view = useView("question", { id });
  return (
    <Dialog title="A question" onClose={() => setQuery({ question: undefined })}>
      <Await view={view}>
        {({ task, versions, ...question }) => (
          <>
            {task && <TaskLink {...task} />}
            <QuestionNote question={question} versions={versions} />
          </>
        )}
      </Await>
    </Dialog>
  );
}
