import type { VNode } from "preact";
import { count } from "../../../../base/wording.js";
import type { RemovalPreview } from "../../board/api.js";
import { Diff } from "../activity/diff.js";
import { useLive } from "../data/live.js";
import { usePreview } from "../data/preview.js";
import { Button, Dialog } from "../ui/controls.js";
import { Await, Problem } from "../ui/layout.js";
import { FileList } from "./work.js";

const ONLY_THE_START = "This is only the start of the diff.";

function Effects({ commits, files, diff, diffTruncated, objections, notes }: RemovalPreview): VNode {
  return (
    <>
      {objections.map((objection) => (
        <Problem key={objection}>{objection}</Problem>
      ))}
      {commits.length > 0 && <p>One new commit reverts its work. The task is then blocked until you reopen it.</p>}
      {notes.map((note) => (
        <p key={note}>{note}</p>
      ))}
      {commits.length > 0 && (
        <>
          <h3>{count(commits.length, "commit")}</h3>
          <ul class="effects" aria-label="Commits">
            {commits.map(({ commit, subject }) => (
              <li key={commit}>
                {subject} <code class="soft">{commit.slice(0, 7)}</code>
              </li>
            ))}
          </ul>
          <h3>{count(files.total, "file")}</h3>
          <p>
            <FileList {...files} />
          </p>
          <Diff first={async () => ({ diff, footnotes: diffTruncated ? [ONLY_THE_START] : [] })} />
        </>
      )}
    </>
  );
}

export function TakeBackTask({ taskId, onClose }: { taskId: string; onClose: () => void }): VNode {
  const { act } = useLive();
  const { data, error, reload } = usePreview("take_back", { taskId, dryRun: true });
  const preview = { data: data?.preview, error };
  const { commits = [], objections = [], versions } = preview.data ?? {};
  const force = objections.length > 0;
  async function takeBack(): Promise<void> {
    const isDone = await act("take_back", { taskId, force, seen: versions }, ({ isQueued }) =>
      isQueued ? `${taskId} is taken back once the project's check has passed.` : `Took back ${taskId}.`,
    );
    if (isDone) onClose();
    else reload();
  }
  return (
    <Dialog wide title={`Take back ${taskId}?`} onClose={onClose}>
      <Await view={preview}>{(effects) => <Effects {...effects} />}</Await>
      <footer>
        <Button onClick={onClose}>Cancel</Button>
        <Button kind="danger" disabled={commits.length === 0} onClick={takeBack}>
          {force ? "Take back all the same" : "Take back"}
        </Button>
      </footer>
    </Dialog>
  );
}
