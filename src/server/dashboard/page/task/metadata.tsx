import type { ComponentChildren, VNode } from "preact";
import type { TaskDetail, TaskName, Wait } from "../../board/api.js";
import { STATUSES } from "../board/statuses.js";
import { linkWith } from "../data/route.js";
import { Path, Tag, When, Who } from "../ui/marks.js";

/** Opens a task, in place of whichever dialog is open. */
export function TaskLink({ id, title }: TaskName): VNode {
  return (
    <a class="task-link" href={linkWith({ task: id, question: undefined, run: undefined, checkpoint: undefined })}>
      <code class="soft">{id}</code> {title}
    </a>
  );
}

export function describeWait({ on, id, title }: Wait): string {
  if (on === "question") return `Waits for the answer to ${id}`;
  const name = title === "" ? id : `${id} (${title})`;
  return on === "files" ? `Waits for ${name}, which holds its files` : `Waits for ${name}`;
}

export function Verified({ verified }: { verified: boolean | null }): VNode | null {
  return verified === null ? null : (
    <Tag tone={verified ? "good" : "warn"}>{verified ? "Check passed" : "Unverified"}</Tag>
  );
}

function Property({ name, children }: { name: string; children: ComponentChildren }): VNode {
  return (
    <>
      <dt>{name}</dt>
      <dd class="tags">{children}</dd>
    </>
  );
}

export function TaskMetadata({ task }: { task: TaskDetail }): VNode {
  const { status, priority, assignee, claim, leftBy, dependencies, files, check, place, branch, acceptedBy } = task;
  const rival = task.waits.find(({ on }) => on === "files");
  return (
    <dl class="metadata">
      <Property name="Status">
        <Tag tone={STATUSES[status].tone}>{STATUSES[status].label}</Tag>
        <Verified verified={task.verified} />
        {place && <Tag tone="accent">{place === 1 ? "Being checked" : `Number ${place} in the landing queue`}</Tag>}
        <span class="soft">
          Priority {priority}
          {task.needsReview && status !== "done" && " · needs a review"}
          {acceptedBy && ` · accepted by ${acceptedBy}`}
        </span>
      </Property>
      {assignee && <Property name="Assigned to">{assignee}</Property>}
      {claim && (
        <Property name="Claimed by">
          <Who name={claim.agent} />
          <span class="soft">
            lapses <When time={claim.expires} /> if idle
          </span>
        </Property>
      )}
      {leftBy && (
        <Property name="Left by">
          <Who name={leftBy} /> <span class="soft">whose claim has lapsed</span>
        </Property>
      )}
      {rival && (
        <Property name="Waits for">
          <TaskLink {...rival} /> <span class="soft">which holds its files</span>
        </Property>
      )}
      {dependencies.length > 0 && (
        <Property name="Depends on">
          {dependencies.map(({ isDone, ...other }) => (
            <p key={other.id} class="whole-line">
              <TaskLink {...other} /> <Tag tone={isDone ? "good" : "plain"}>{isDone ? "Done" : "Not done"}</Tag>
            </p>
          ))}
        </Property>
      )}
      {files.length > 0 && (
        <Property name="Files">
          {files.map((path) => (
            <Path key={path} path={path} />
          ))}
        </Property>
      )}
      {branch && (
        <Property name="Branch">
          <code>{branch}</code>
        </Property>
      )}
      {check && (
        <Property name="Check">
          <code>{check}</code>
        </Property>
      )}
    </dl>
  );
}
