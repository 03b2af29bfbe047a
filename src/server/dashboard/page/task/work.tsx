import { Fragment, type VNode } from "preact";
import type { Truncated } from "../../api.js";
import type { ShownWork, TaskDetail } from "../../board/api.js";
import { Diff, type LoadedDiff } from "../activity/diff.js";
import { sendAction } from "../data/client.js";
import { Icon } from "../ui/icon.js";
import { Path, Tag, When } from "../ui/marks.js";
import { formatCount } from "../ui/numbers.js";

export function FileList({ items, total }: Truncated<string>): VNode {
  return (
    <>
      {items.map((path, index) => (
        <Fragment key={path}>
          {index > 0 && ", "}
          <Path path={path} />
        </Fragment>
      ))}
      {total > items.length && ` and ${formatCount(total - items.length)} more`}
    </>
  );
}

/** What a task that nobody is working on has outside its commits. */
export function Uncommitted({ files, strays, notes }: ShownWork): VNode | null {
  if (files.total + strays.total + notes.length === 0) return null;
  return (
    <div class="notice warn small">
      <Icon name="warning" />
      <div>
        {files.total > 0 && (
          <p>
            Not committed: <FileList {...files} />
          </p>
        )}
        {strays.total > 0 && (
          <p>
            Changed outside Baton since it was claimed, and not committed: <FileList {...strays} />
          </p>
        )}
        {notes.join(" ")}
      </div>
    </div>
  );
}

async function pageOfTask(taskId: string, cursor?: string): Promise<LoadedDiff> {
  const { diff = "", nextCursor, notes } = await sendAction("git_diff", { taskId, cursor });
  const isEmpty = diff === "" && cursor === undefined;
  return {
    diff,
    footnotes: isEmpty ? ["There is no change to show.", ...notes] : notes,
    next: nextCursor === undefined ? undefined : () => pageOfTask(taskId, nextCursor),
  };
}

/** All of a task's work, committed or not. */
export function TaskDiff({ taskId }: { taskId: string }): VNode {
  return <Diff first={() => pageOfTask(taskId)} />;
}

export function LastLanding({ agent, time, failure, checks }: NonNullable<TaskDetail["lastLanding"]>): VNode {
  return (
    <section class="stack" aria-label="Checks">
      <div class="line">
        <h3>Checks</h3>
        <span class="small soft">
          {agent} · <When time={time} />
        </span>
      </div>
      {failure && checks.every(({ exitCode }) => exitCode === 0) && <p class="failure">{failure}</p>}
      {checks.map(({ command, exitCode, output }) => (
        <details key={command} class="check" open={exitCode !== 0}>
          <summary>
            <Icon name="chevron" />
            <code>{command}</code>
            <Tag tone={exitCode === 0 ? "good" : "bad"}>{exitCode === 0 ? "Passed" : "Failed"}</Tag>
          </summary>
          <pre tabIndex={0}>{output || "It printed nothing."}</pre>
        </details>
      ))}
    </section>
  );
}
