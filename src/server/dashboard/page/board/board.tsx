import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { LIMITS } from "../../../../base/limits.js";
import { TASK_STATUSES } from "../../../../project/views.js";
import type { BoardSummary } from "../../board/api.js";
import { useLive, useView } from "../data/live.js";
import { useRoute } from "../data/route.js";
import { Agents } from "./agents.js";
import { LandingQueue, RunDialog, Runs } from "./runs.js";
import { Markdown } from "../markdown/markdown.js";
import { TaskEditor } from "../task/editor.js";
import { type Prompt, PromptContext, PromptDialog } from "../task/prompt.js";
import { TaskDialog } from "../task/task.js";
import { Button, Filter } from "../ui/controls.js";
import { Await, Panel, Problem } from "../ui/layout.js";
import { formatCount } from "../ui/numbers.js";
import { Column } from "./column.js";
import { Directives } from "./directives.js";
import { FirstSteps } from "./first-steps.js";
import { Goal } from "./goal.js";
import { Needs } from "./needs.js";
import { QuestionDialog } from "./question.js";
import { CheckpointDialog, Checkpoints, Decisions, type Growing } from "./record.js";

const FIRST_ITEMS = 8;

function Problems({ problems: { items, total } }: BoardSummary): VNode | null {
  if (total === 0) return null;
  return (
    <Problem>
      {items.map(({ file, line, message }, index) => (
        <p key={index}>
          <code>{`${file}:${line}`}</code> {message}
        </p>
      ))}
      {total > items.length && <p>And {formatCount(total - items.length)} more.</p>}
    </Problem>
  );
}

function Tasks({ counts, columns, showMore }: BoardSummary & Growing): VNode {
  const { readOnly } = useLive().pulse;
  const isFiltered = useRoute().query.filter !== undefined;
  const [isAdding, setAdding] = useState(false);
  const isEmpty = TASK_STATUSES.every((status) => counts[status] === 0);
  const shown = TASK_STATUSES.filter((status) => counts[status] > 0 || (status !== "blocked" && status !== "dropped"));
  return (
    <section class="stack" aria-label="Tasks">
      <div class="toolbar tasks">
        <h2>Tasks</h2>
        {!isEmpty && <Filter name="filter" label="Filter tasks" />}
        <Button disabled={readOnly} onClick={() => setAdding(true)}>
          Add a task
        </Button>
      </div>
      {isEmpty ? (
        <FirstSteps />
      ) : (
        <div class="columns">
          {shown.map((status) => (
            <Column key={status} status={status} cards={columns[status]} isFiltered={isFiltered} showMore={showMore} />
          ))}
        </div>
      )}
      {isAdding && <TaskEditor onClose={() => setAdding(false)} />}
    </section>
  );
}

function Board({ board, showMore }: Growing & { board: BoardSummary }): VNode {
  return (
    <>
      <Needs needs={board.needs} showMore={showMore} />
      <Goal board={board} />
      <Problems {...board} />
      <Directives {...board} />
      <Agents agents={board.agents} />
      {board.runs.total + board.landings.length > 0 && (
        <div class="record">
          <Runs runs={board.runs} cost={board.cost} showMore={showMore} />
          <LandingQueue landings={board.landings} />
        </div>
      )}
      <Tasks {...board} showMore={showMore} />
      <div class="record">
        <Checkpoints checkpoints={board.checkpoints} showMore={showMore} />
        <Decisions decisions={board.decisions} showMore={showMore} />
      </div>
      {board.blueprint && (
        <Panel title="Blueprint">
          <div class="padded">
            <Markdown text={board.blueprint} />
          </div>
        </Panel>
      )}
    </>
  );
}

export function BoardPage(): VNode {
  const { filter, task, question, run, checkpoint } = useRoute().query;
  const [limit, setLimit] = useState(FIRST_ITEMS);
  const [prompt, setPrompt] = useState<Prompt>();
  const view = useView("board", { filter, limit });
  const most = LIMITS.dashboardListItems;
  const showMore = limit < most ? () => setLimit(Math.min(limit * 4, most)) : undefined;
  return (
    <PromptContext.Provider value={setPrompt}>
      <Await view={view}>{(board) => <Board board={board} showMore={showMore} />}</Await>
      {task !== undefined && <TaskDialog key={`task ${task}`} id={task} />}
      {question !== undefined && <QuestionDialog key={`question ${question}`} id={question} />}
      {run !== undefined && <RunDialog key={`run ${run}`} id={run} />}
      {checkpoint !== undefined && <CheckpointDialog key={`checkpoint ${checkpoint}`} id={checkpoint} />}
      {prompt && <PromptDialog prompt={prompt} onClose={() => setPrompt(undefined)} />}
    </PromptContext.Provider>
  );
}
