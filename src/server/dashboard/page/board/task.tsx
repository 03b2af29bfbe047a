import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { WholeTask } from "../../../../project/views.js";
import { TaskDiff } from "../activity/diff.js";
import { useLive, useView } from "../data/live.js";
import { linkWith, setQuery } from "../data/route.js";
import { Button, Dialog } from "../ui/controls.js";
import { Await } from "../ui/layout.js";
import { Path, Tag, When, Who } from "../ui/marks.js";
import { Timeline } from "./record.js";
import { STATUSES } from "./statuses.js";
import { Verdict } from "./verdict.js";

function Fact({ name, children }: { name: string; children: ComponentChildren }): VNode {
  return (
    <>
      <dt>{name}</dt>
      <dd class="tags">{children}</dd>
    </>
  );
}

function TaskFields({ task }: { task: WholeTask }): VNode {
  const { status, priority, assignee, claim, dependsOn, waitingOn, files, check, verified } = task;
  return (
    <dl class="facts">
      <Fact name="Status">
        <Tag tone={STATUSES[status].tone}>{STATUSES[status].label}</Tag>
        <span class="soft">Priority {priority}</span>
      </Fact>
      {assignee && <Fact name="Assigned to">{assignee}</Fact>}
      {claim && (
        <Fact name="Claimed by">
          <Who name={claim.agent} />
          <span class="soft">
            lapses <When time={claim.expires} /> if idle
          </span>
        </Fact>
      )}
      {dependsOn.length > 0 && (
        <Fact name="Depends on">
          {dependsOn.map((id) => (
            <a key={id} href={linkWith({ task: id })}>
              {waitingOn.includes(id) ? <Tag>{id} is not done</Tag> : <Tag tone="good">{id} is done</Tag>}
            </a>
          ))}
        </Fact>
      )}
      {files.length > 0 && (
        <Fact name="Files">
          {files.map((path) => (
            <Path key={path} path={path} />
          ))}
        </Fact>
      )}
      {check && (
        <Fact name="Check">
          <code>{check}</code>
          {verified !== null && <Tag tone={verified ? "good" : "warn"}>{verified ? "Passed" : "Unverified"}</Tag>}
        </Fact>
      )}
    </dl>
  );
}

function Task({ task }: { task: WholeTask }): VNode {
  const { act, pulse } = useLive();
  const { id, status, details, claim, notes, commits } = task;
  const [showsWork, setShowsWork] = useState(status === "review");
  const hasWork = claim !== null || commits.length > 0;
  const free = (): Promise<boolean> =>
    act("claim_task", { taskId: id, release: true, takeOver: true }, `${id} is free. Its uncommitted work stays.`);
  return (
    <>
      {details && <p class="prose">{details}</p>}
      <TaskFields task={task} />
      {notes.length > 0 && <h3>Notes</h3>}
      {notes.map(({ author, time, text }, index) => (
        <article key={index} class="note">
          <div class="line small">
            {author && <Who name={author} />}
            <span class="soft">{time && <When time={time} />}</span>
          </div>
          <p class="prose">{text}</p>
        </article>
      ))}
      {commits.length > 0 && <h3>Checkpoints</h3>}
      {commits.length > 0 && <Timeline checkpoints={commits.toReversed()} />}
      {showsWork && <h3>The work</h3>}
      {showsWork && <TaskDiff key={`${status} ${commits.length}`} taskId={id} />}
      {(claim || status === "review" || (hasWork && !showsWork)) && (
        <footer>
          {hasWork && !showsWork && <Button onClick={() => setShowsWork(true)}>Show the work</Button>}
          {claim && (
            <Button disabled={pulse.readOnly} onClick={free}>
              Free the claim
            </Button>
          )}
          {status === "review" && <Verdict id={id} />}
        </footer>
      )}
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
