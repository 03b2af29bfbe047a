import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { TaskDetail } from "../../board/api.js";
import { Timeline } from "../board/record.js";
import { useArrival, useIsAfterAction } from "../board/steady.js";
import { useLive, useView } from "../data/live.js";
import { setQuery } from "../data/route.js";
import { RunList } from "../board/runs.js";
import { Markdown } from "../markdown/markdown.js";
import { Button, Dialog } from "../ui/controls.js";
import { Await } from "../ui/layout.js";
import { Drop, Free, Reopen, seenOf, Verdict } from "./actions.js";
import { TaskEditor } from "./editor.js";
import { TaskMetadata } from "./metadata.js";
import { Notes } from "./notes.js";
import { TakeBackTask } from "./take-back.js";
import { LastLanding, TaskDiff, Uncommitted } from "./work.js";

const workOf = ({ id, versions, commits }: TaskDetail): string =>
  [versions[`${id}.work`], versions[`${id}.commits`], commits.length].join();

/**
 * The task as the owner has taken it in, which is what its buttons act on, and as it was when its diff was loaded. While it
 * is in review, both hold still until the owner asks for what is newer.
 */
function useShown(task: TaskDetail): { shown: TaskDetail; diffed: TaskDetail; catchUp: () => void } {
  const [held, hold] = useState({ shown: task, diffed: task });
  const isAfterAction = useIsAfterAction(task);
  const shown = held.shown.status !== "review" || isAfterAction ? task : held.shown;
  const hasMoved =
    shown.status !== held.diffed.status ||
    (shown.status !== "review" && shown.commits.length !== held.diffed.commits.length);
  const diffed = hasMoved ? shown : held.diffed;
  if (shown !== held.shown || diffed !== held.diffed) hold({ shown, diffed });
  return { shown, diffed, catchUp: () => hold({ shown: task, diffed: task }) };
}

function MoveUp({ task }: { task: TaskDetail }): VNode | null {
  const { act, pulse } = useLive();
  const { id, follows } = task;
  if (follows === undefined) return null;
  const move = (): Promise<boolean> =>
    act(
      "update_plan",
      {
        tasks: [{ id, priority: Math.min(follows.priority, task.priority) }],
        move: { id, before: follows.id },
        seen: seenOf(task),
      },
      `${id} now comes before ${follows.id}.`,
    );
  return (
    <Button disabled={pulse.readOnly} onClick={move}>
      Put before {follows.id}
    </Button>
  );
}

function StatusActions({ task, diffed }: { task: TaskDetail; diffed: TaskDetail }): VNode {
  const { id, status, claim, leftBy, assignee, versions } = task;
  const holder = claim?.agent ?? leftBy;
  const isClosed = status === "done" || status === "dropped";
  return (
    <>
      {!isClosed && <Drop id={id} versions={versions} holder={claim?.agent} />}
      {holder && <Free id={id} versions={versions} holder={holder} assignee={assignee} />}
      <MoveUp task={task} />
      {(isClosed || status === "blocked") && <Reopen id={id} versions={versions} isBlocked={!isClosed} />}
      {status === "review" && <Verdict id={id} versions={{ ...diffed.versions, ...seenOf(task) }} />}
    </>
  );
}

function Task({ task }: { task: TaskDetail }): VNode {
  const { readOnly } = useLive().pulse;
  const { id, details, claim, leftBy, commits, runs, lastLanding, work } = task;
  const { shown, diffed, catchUp } = useShown(task);
  const [wantsWork, setWantsWork] = useState(task.status === "review" || leftBy !== undefined);
  const [opened, open] = useState<"editor" | "take back">();
  const close = (): void => open(undefined);
  const showsWork = wantsWork || shown.status === "review";
  const hasWork = claim !== null || commits.length + work.files.total > 0;
  const hasMore = showsWork && workOf(task) !== workOf(diffed);
  return (
    <>
      {details && <Markdown text={details} />}
      <TaskMetadata task={task} />
      {claim === null && <Uncommitted {...work} />}
      {lastLanding && <LastLanding {...lastLanding} />}
      <Notes task={task} />
      {runs.length > 0 && <h3>Runs</h3>}
      {runs.length > 0 && <RunList runs={runs} />}
      {commits.length > 0 && <h3>Checkpoints</h3>}
      {commits.length > 0 && <Timeline checkpoints={commits.toReversed()} />}
      {(hasWork || showsWork) && (
        <div class="line">
          <h3>The work</h3>
          <div class="buttons">
            {!showsWork && <Button onClick={() => setWantsWork(true)}>Show the work</Button>}
            {commits.length > 0 && claim === null && (
              <Button label={`Take back ${id}`} disabled={readOnly} onClick={() => open("take back")}>
                Take back
              </Button>
            )}
          </div>
        </div>
      )}
      {showsWork && <TaskDiff key={workOf(diffed)} taskId={id} />}
      <footer class={`task-actions ${useArrival(shown.status)}`}>
        {(hasMore || shown.versions[id] !== task.versions[id]) && (
          <div class="notice accent newer">
            <span role="alert">{hasMore ? "There is more work than this shows." : `${id} has changed meanwhile.`}</span>
            <Button onClick={catchUp}>Catch up</Button>
          </div>
        )}
        <Button label={`Edit ${id}`} disabled={readOnly} onClick={() => open("editor")}>
          Edit
        </Button>
        <StatusActions task={shown} diffed={diffed} />
      </footer>
      {opened === "editor" && <TaskEditor task={task} onClose={close} />}
      {opened === "take back" && <TakeBackTask taskId={id} onClose={close} />}
    </>
  );
}

export function TaskDialog({ id }: { id: string }): VNode {
  const view = useView("task", { id });
  const title = (
    <>
      <span class="soft">{id}</span> {view.data?.title}
    </>
  );
  return (
    <Dialog
      wide
      title={title}
      returnTo={`[data-task="${CSS.escape(id)}"]`}
      onClose={() => setQuery({ task: undefined })}
    >
      <Await view={view}>{(task) => <Task task={task} />}</Await>
    </Dialog>
  );
}
