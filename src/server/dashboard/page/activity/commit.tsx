import type { VNode } from "preact";
import { count } from "../../../../base/wording.js";
import type { ActionResult } from "../../api.js";
import { sendAction } from "../data/client.js";
import { useLive } from "../data/live.js";
import { usePreview } from "../data/preview.js";
import { setQuery } from "../data/route.js";
import { Button, Dialog } from "../ui/controls.js";
import { Await } from "../ui/layout.js";
import { Diff, type LoadedDiff } from "./diff.js";

function pageOf({ diff = "", notes, nextCursor: cursor }: ActionResult): LoadedDiff {
  const next = (): Promise<LoadedDiff> => sendAction("preview_commit", { cursor }).then(pageOf);
  return { diff, footnotes: notes, next: cursor === undefined ? undefined : next };
}

/** Commits the files that the owner's undos have changed, as their diff shows them. */
export function CommitDialog(): VNode {
  const { act, pulse } = useLive();
  const preview = usePreview("preview_commit", {});
  const close = (): void => setQuery({ commit: undefined });
  async function commit(): Promise<void> {
    const request = { expected: preview.data?.digest ?? "" };
    if (await act("commit_undos", request, ({ fileCount }) => `Committed ${count(fileCount, "file")}.`)) close();
    else preview.reload();
  }
  return (
    <Dialog wide title="Commit what you undid" onClose={close}>
      <Await view={preview}>
        {(shown) =>
          shown.fileCount === 0 ? (
            <p>{shown.notes.join(" ") || "No undo is left to commit. A file that was edited since is not listed."}</p>
          ) : (
            <>
              <p>One commit takes {count(shown.fileCount, "file")}, and nothing else.</p>
              <Diff first={async () => pageOf(shown)} />
            </>
          )
        }
      </Await>
      <footer>
        <Button onClick={close}>Cancel</Button>
        <Button kind="primary" disabled={pulse.readOnly || !preview.data?.fileCount} onClick={commit}>
          Commit
        </Button>
      </footer>
    </Dialog>
  );
}
