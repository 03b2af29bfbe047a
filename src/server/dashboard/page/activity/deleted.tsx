import type { VNode } from "preact";
import { count, showName } from "../../../../base/wording.js";
import type { ListedChange } from "../../api.js";
import { useLive } from "../data/live.js";
import { useRoute } from "../data/route.js";
import { Button, Confirm, Filter, Pager } from "../ui/controls.js";
import { Await, Empty } from "../ui/layout.js";
import { Path, Tag, When, Who } from "../ui/marks.js";
import { UndoButton } from "./changes.js";
import { useSteadyList } from "./steady.js";

const PURGE_FILE =
  "Baton forgets every version of this file, under its earlier names too, so it can no longer be restored here.";
const PURGE_FOLDER =
  "Baton forgets every version of every file that was ever in this folder, under earlier names too, so none can be restored here.";

interface DeletionProps {
  readonly change: ListedChange;
  /** The position at which the list was made. */
  readonly asOf: number;
}

function DeletedPath({ change, asOf, path, isFolder }: DeletionProps & { path: string; isFolder?: boolean }): VNode {
  const { act, pulse } = useLive();
  const { changeId, agent, principal, time } = change;
  const name = showName(path);
  return (
    <li class="row">
      <div class="what">
        <Path path={path} /> {isFolder && <Tag>Whole folder</Tag>}
      </div>
      <div class="about">
        <Who name={agent ?? principal} />
        <span class="soft small">
          <When time={time} />
        </span>
      </div>
      <div class="buttons">
        <Button
          label={`Restore ${name}`}
          disabled={pulse.readOnly}
          onClick={() => act("undo", { changeId, path }, `Restored ${name}.`)}
        >
          Restore
        </Button>
        <Confirm
          verb="Purge"
          subject={name}
          disabled={pulse.readOnly}
          onConfirm={() => act("purge", { path, asOf }, `Purged ${name}.`)}
        >
          {isFolder ? PURGE_FOLDER : PURGE_FILE} What was committed stays in git.
        </Confirm>
      </div>
    </li>
  );
}

function Deletion({ change, asOf }: DeletionProps): VNode {
  const { changeId, paths, pathCount, goneFolders = [] } = change;
  return (
    <>
      {goneFolders.map((path) => (
        <DeletedPath key={path} change={change} asOf={asOf} path={path} isFolder />
      ))}
      {paths.map((path) => (
        <DeletedPath key={path} change={change} asOf={asOf} path={path} />
      ))}
      {pathCount > paths.length && (
        <li class="row">
          <div class="what soft">
            The same change deleted {count(pathCount - paths.length, "more file")}. Filter by path to find one, or undo
            the whole change.
          </div>
          <UndoButton changeId={changeId} hasSeveral />
        </li>
      )}
    </>
  );
}

export function Deleted(): VNode {
  const { agent, path } = useRoute().query;
  const { view, pointer, waiting } = useSteadyList(true);
  return (
    <>
      <div class="filters">
        <Filter name="agent" label="Agent" />
        <Filter name="path" label="File or folder" />
      </div>
      <Await view={view}>
        {({ changes, next, position }) => (
          <div class="panel" {...pointer}>
            {waiting}
            {changes.length === 0 && (
              <Empty icon="bin" title={agent || path ? "No deleted file matches" : "No deleted files"}>
                A file that an agent deletes waits here until you restore or purge it.
              </Empty>
            )}
            <ul class="rows" aria-label="Deleted files">
              {changes.map((change) => (
                <Deletion key={change.changeId} change={change} asOf={position} />
              ))}
            </ul>
            <Pager next={next} />
          </div>
        )}
      </Await>
    </>
  );
}
