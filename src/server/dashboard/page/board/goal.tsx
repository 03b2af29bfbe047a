import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { LIMITS } from "../../../../base/limits.js";
import type { BoardSummary } from "../../board/api.js";
import { useLive } from "../data/live.js";
import { useDraft } from "../editing/drafts.js";
import { EditField, useEdit } from "../editing/edit.js";
import { TextField } from "../editing/text-field.js";
import { InlineMarkdown } from "../markdown/markdown.js";
import { Button, Dialog } from "../ui/controls.js";
import { formatCount } from "../ui/numbers.js";
import { DirectiveDialog } from "./directives.js";
import { STATUSES } from "./statuses.js";

interface Props {
  readonly board: BoardSummary;
  readonly onClose: () => void;
}

function GoalEditor({ board: { goal, blueprint, versions }, onClose }: Props): VNode {
  const { act } = useLive();
  const edit = useEdit("goal", { goal: goal ?? "", blueprint }, versions);
  function discard(): void {
    edit.clear();
    onClose();
  }
  async function save(): Promise<void> {
    if (await act("update_plan", { ...edit.changed, seen: edit.seen }, "Saved.")) discard();
  }
  return (
    <Dialog wide title="The goal and its blueprint" onClose={onClose}>
      <EditField autofocus label="Goal" rows={2} field={edit.field("goal")} />
      <EditField
        label="Blueprint"
        rows={12}
        placeholder="The design, in Markdown"
        maxLength={LIMITS.blueprintCharacters}
        field={edit.field("blueprint")}
      />
      <footer>
        <Button onClick={discard}>Discard</Button>
        <Button kind="primary" disabled={!edit.canSave} onClick={save}>
          Save
        </Button>
      </footer>
    </Dialog>
  );
}

function NewGoal({ board, onClose }: Props): VNode {
  const { act } = useLive();
  const { value: goal, requestId, set, clear } = useDraft("new goal", "");
  const [seen] = useState(board.versions);
  async function start(): Promise<void> {
    if (!(await act("update_plan", { newGoal: true, goal, seen, requestId }, "The new goal has begun.")))
      return onClose();
    clear();
    onClose();
  }
  return (
    <Dialog title="Start a new goal" onClose={onClose}>
      <p>The present goal, its blueprint and its closed tasks go to the archive. Open tasks and decisions stay.</p>
      <TextField autofocus label="The new goal" rows={3} value={goal} onInput={set} />
      <footer>
        <Button onClick={onClose}>Cancel</Button>
        <Button kind="primary" disabled={goal.trim() === ""} onClick={start}>
          Start
        </Button>
      </footer>
    </Dialog>
  );
}

function Progress({ counts }: Pick<BoardSummary, "counts">): VNode | null {
  const counted = (["done", "review", "in_progress", "blocked", "todo"] as const).filter(
    (status) => counts[status] > 0,
  );
  const total = counted.reduce((sum, status) => sum + counts[status], 0);
  if (total === 0) return null;
  return (
    <div class="progress">
      <p>
        <strong>{formatCount(counts.done)}</strong> of {formatCount(total)} done
      </p>
      <div class="track" aria-hidden="true">
        {counted.map((status) => (
          <span key={status} class={STATUSES[status].tone} style={{ flexGrow: String(counts[status]) }} />
        ))}
      </div>
    </div>
  );
}

export function Goal({ board }: { board: BoardSummary }): VNode {
  const { readOnly } = useLive().pulse;
  const { goal, phase, counts } = board;
  const [Opened, setOpened] = useState<(props: Props) => VNode>();
  const opener = (text: string, dialog: (props: Props) => VNode): VNode => (
    <Button disabled={readOnly} onClick={() => setOpened(() => dialog)}>
      {text}
    </Button>
  );
  return (
    <header class="goal">
      <div>
        {phase && <p class="phase">{phase}</p>}
        <h1 class={(goal?.length ?? 0) > 160 ? "long" : ""}>
          <InlineMarkdown text={goal ?? "No goal yet"} />
        </h1>
        <div class="buttons">
          {opener(goal === null ? "Set the goal" : "Edit the goal", GoalEditor)}
          {goal !== null && opener("New goal", NewGoal)}
          {opener("Leave a directive", DirectiveDialog)}
        </div>
      </div>
      <Progress counts={counts} />
      {Opened && <Opened board={board} onClose={() => setOpened(undefined)} />}
    </header>
  );
}
