import type { VNode } from "preact";
import { LIMITS } from "../../../../base/limits.js";
import type { TaskEdit } from "../../../../project/operations/task-edits.js";
import type { TaskField } from "../../../../project/seen.js";
import type { TaskDetail } from "../../board/api.js";
import { useLive } from "../data/live.js";
import { Conflict, EditField, useEdit } from "../editing/edit.js";
import { Button, Dialog } from "../ui/controls.js";
import { SelectField } from "../ui/select.js";

type Texts = Readonly<Record<TaskField, string>>;

const PRIORITIES = ["1, first", "2", "3, usual", "4", "5, last"].map((text) => [text.charAt(0), text] as const);
const REVIEWS = [
  ["no", "Its builder may finish it"],
  ["yes", "Someone must accept it"],
] as const;

function textsOf(task: TaskDetail | undefined): Texts {
  return {
    title: task?.title ?? "",
    details: task?.details ?? "",
    assignee: task?.assignee ?? "",
    priority: String(task?.priority ?? 3),
    dependsOn: task?.dependsOn.join(", ") ?? "",
    files: task?.files.join("\n") ?? "",
    check: task?.check ?? "",
    needsReview: task?.needsReview ? "yes" : "no",
  };
}

function editOf({ priority, dependsOn, files, needsReview, ...texts }: Partial<Texts>): TaskEdit {
  return {
    ...texts,
    priority: priority === undefined ? undefined : Number(priority),
    dependsOn: dependsOn?.split(/[\s,]+/).filter(Boolean),
    files: files?.split("\n").filter((line) => line.trim() !== ""),
    needsReview: needsReview === undefined ? undefined : needsReview === "yes",
  };
}

/** Edits a task, or with none adds one. */
export function TaskEditor({ task, onClose }: { task?: TaskDetail; onClose: () => void }): VNode {
  const { act } = useLive();
  const edit = useEdit(`${task?.id ?? "new"} task`, textsOf(task), task?.versions ?? {}, `${task?.id}.`);
  const { field, requestId } = edit;
  function discard(): void {
    edit.clear();
    onClose();
  }
  async function save(): Promise<void> {
    const request = { tasks: [{ id: task?.id, ...editOf(edit.changed) }], seen: task && edit.seen, requestId };
    if (await act("update_plan", request, ({ tasks }) => `${task ? "Saved" : "Added"} ${tasks?.[0]?.id}.`)) discard();
  }
  const choice = (name: TaskField, label: string, options: readonly (readonly [string, string])[]): VNode => (
    <div class="stack">
      <SelectField label={label} value={field(name).value} options={options} onChange={field(name).onInput} />
      <Conflict label={label} field={field(name)} />
    </div>
  );
  return (
    <Dialog wide title={task ? `Edit ${task.id}` : "Add a task"} onClose={onClose}>
      <EditField autofocus label="Title" maxLength={LIMITS.handoffTitleCharacters} field={field("title")} />
      <EditField
        label="Details"
        rows={6}
        placeholder="Enough for an agent with no other context"
        field={field("details")}
      />
      <div class="pairs">
        <EditField isCode label="Assigned to" placeholder="Any builder" field={field("assignee")} />
        <EditField isCode label="Depends on" placeholder="T1, T2" field={field("dependsOn")} />
        {choice("priority", "Priority", PRIORITIES)}
        {choice("needsReview", "Review", REVIEWS)}
      </div>
      <EditField isCode label="Files" rows={2} placeholder="One path or glob a line" field={field("files")} />
      <EditField isCode label="Check" placeholder="A command that must pass" field={field("check")} />
      <footer>
        <Button onClick={discard}>Discard</Button>
        <Button kind="primary" disabled={!edit.canSave || field("title").value.trim() === ""} onClick={save}>
          {task ? "Save" : "Add"}
        </Button>
      </footer>
    </Dialog>
  );
}
