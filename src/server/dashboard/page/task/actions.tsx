// The buttons that change where a task stands. Each applies only to the versions that it was shown with.

import type { VNode } from "preact";
import type { TaskStatus } from "../../../../project/views.js";
import type { Seen } from "../../board/api.js";
import { useLive } from "../data/live.js";
import { Button } from "../ui/controls.js";
import { type Choice, type Prompt, usePrompt } from "./prompt.js";

export interface Shown {
  readonly id: string;
  readonly versions: Seen;
}

/** Some of a task's versions: by default only that of its record. */
export function seenOf({ id, versions }: Shown, ...parts: readonly string[]): Seen {
  const subjects = [id, ...parts.map((part) => `${id}.${part}`)];
  return Object.fromEntries(Object.entries(versions).filter(([subject]) => subjects.includes(subject)));
}

function useStatus(task: Shown): (status: TaskStatus, success: string) => Choice["run"] {
  const { act } = useLive();
  return (status, success) => (note) =>
    act("update_plan", { tasks: [{ id: task.id, status, note }], seen: seenOf(task) }, success);
}

interface PromptButtonProps {
  readonly verb: string;
  readonly kind?: "primary" | undefined;
  readonly prompt: Prompt;
}

function PromptButton({ verb, kind, prompt }: PromptButtonProps): VNode {
  const ask = usePrompt();
  return (
    <Button
      kind={kind}
      label={`${verb} ${prompt.taskId}`}
      disabled={useLive().pulse.readOnly}
      onClick={() => ask(prompt)}
    >
      {verb}
    </Button>
  );
}

/** The two answers to a task in review. */
export function Verdict(task: Shown): VNode {
  const { act, pulse } = useLive();
  const { id } = task;
  const run = useStatus(task)("todo", `${id} went back.`);
  const accept = (): Promise<boolean> =>
    act("update_plan", { tasks: [{ id, status: "done" }], seen: seenOf(task, "work", "commits") }, ({ isQueued }) =>
      isQueued ? `${id} is being checked, and is done if that passes.` : `${id} is done.`,
    );
  const prompt: Prompt = {
    taskId: id,
    title: `Send ${id} back`,
    note: { label: "What should change?", isRequired: true },
    choices: [{ label: "Send back", kind: "primary", run }],
  };
  return (
    <>
      <PromptButton verb="Send back" prompt={prompt} />
      <Button kind="primary" label={`Accept ${id}`} disabled={pulse.readOnly} onClick={accept}>
        Accept
      </Button>
    </>
  );
}

export function Reopen({ isBlocked, ...task }: Shown & { isBlocked: boolean }): VNode {
  const { id } = task;
  const verb = isBlocked ? "Unblock" : "Reopen";
  const prompt: Prompt = {
    taskId: id,
    title: `${verb} ${id}`,
    note: { label: isBlocked ? "Your answer, if it needs one" : "What is left to do?" },
    choices: [{ label: verb, kind: "primary", run: useStatus(task)("todo", `${id} is to do again.`) }],
  };
  return <PromptButton verb={verb} kind={isBlocked ? "primary" : undefined} prompt={prompt} />;
}

export function Drop({ holder, ...task }: Shown & { holder?: string | undefined }): VNode {
  const { id } = task;
  const prompt: Prompt = {
    taskId: id,
    title: `Drop ${id}?`,
    text: `${holder ? `${holder} is working on it, and will be told. ` : ""}Its work stays, and you can reopen it.`,
    choices: [{ label: "Drop", kind: "danger", run: () => drop("") }],
  };
  const drop = useStatus(task)("dropped", `${id} is dropped.`);
  return <PromptButton verb="Drop" prompt={prompt} />;
}

/** Tells a task's next builder what to do about a failure. */
export function Advise(task: Shown): VNode {
  const { act } = useLive();
  const { id } = task;
  const run: Choice["run"] = (note) =>
    act("update_plan", { tasks: [{ id, note }], seen: {} }, `Added a note to ${id}.`);
  const prompt: Prompt = {
    taskId: id,
    title: `A note on ${id}`,
    note: { label: "What should its builder know?", isRequired: true },
    choices: [{ label: "Add the note", kind: "primary", run }],
  };
  return <PromptButton verb="Advise" prompt={prompt} />;
}

export function Free({ holder, assignee, ...task }: Shown & { holder: string; assignee: string | null }): VNode {
  const { act } = useLive();
  const { id: taskId } = task;
  const free = (unassign: boolean) => () =>
    act("free_task", { taskId, unassign, seen: seenOf(task) }, `${taskId} is free. Its uncommitted work stays.`);
  const choices: Choice[] =
    assignee === null
      ? [{ label: "Free", kind: "primary", run: free(false) }]
      : [
          { label: "Only free", run: free(false) },
          { label: "Free and unassign", kind: "primary", run: free(true) },
        ];
  const reserved =
    assignee === null ? "" : ` It is assigned to ${assignee}, so no other agent takes it unless you unassign it.`;
  const text = `${holder} loses its claim, and the next agent goes on from its work.${reserved}`;
  return <PromptButton verb="Free" prompt={{ taskId, title: `Free ${taskId}?`, text, choices }} />;
}
