import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { count, formatBytes } from "../../../../base/wording.js";
import type { HistoryEntry } from "../../../../files/changes/history/types.js";
import type { ActionResult } from "../../api.js";
import { useLive, useView } from "../data/live.js";
import { linkWith, setQuery, useRoute } from "../data/route.js";
import { Button, Filter, Pager } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Await, Empty } from "../ui/layout.js";
import { Path, Tag, When, Who } from "../ui/marks.js";
import { formatCount } from "../ui/numbers.js";
import { CommitDialog } from "./commit.js";
import { ChangeDiff } from "./diff.js";
import { useSteadyList } from "./steady.js";
import { TakeBackDialog } from "./take-back.js";

interface UndoProps {
  readonly changeId: string;
  /** Whether the change has more files than are named beside the button. */
  readonly hasSeveral?: boolean;
  readonly onUndone?: () => void;
}

export function UndoButton({ changeId, hasSeveral, onUndone }: UndoProps): VNode {
  const { act, pulse } = useLive();
  const outcome = (done: ActionResult): string => (done.changeId === null ? "Nothing was left to undo." : "Undone.");
  async function undo(): Promise<void> {
    if (await act("undo", { changeId }, outcome)) onUndone?.();
  }
  return (
    <Button label={`Undo ${changeId}`} disabled={pulse.readOnly} onClick={undo}>
      <Icon name="undo" /> {hasSeveral ? "Undo all" : "Undo"}
    </Button>
  );
}

interface ChangeProps {
  readonly change: HistoryEntry;
  readonly isOpen: boolean;
  readonly onToggle: () => void;
}

function Change({ change, isOpen, onToggle }: ChangeProps): VNode {
  const { changeId, time, agent, principal, tool, paths, pathCount, undone } = change;
  const author = agent ?? principal;
  return (
    <li class={`change ${undone ? "undone" : ""}`}>
      <div class="row">
        <button type="button" class="opener" aria-expanded={isOpen} onClick={onToggle}>
          <Icon name="chevron" />
          <span class="what">
            <Path path={paths[0] ?? ""} />
            {pathCount > 1 && <span class="soft small"> and {formatCount(pathCount - 1)} more</span>}
          </span>
          <span class="about">
            <Who name={author} />
            <code class="soft cut">{tool}</code>
            <span class="soft small">
              <When time={time} />
            </span>
          </span>
        </button>
        <div class="verb">
          {undone ? <Tag>Undone</Tag> : <UndoButton changeId={changeId} hasSeveral={pathCount > 1} />}
        </div>
      </div>
      {isOpen && <ChangeDiff changeId={changeId} />}
      {isOpen && (
        <a class="link" href={linkWith({ takeBack: author, since: new Date(time).toISOString() })}>
          Take back all by {author} from here on
        </a>
      )}
    </li>
  );
}

export function Changes(): VNode {
  const { agent, path, takeBack, commit } = useRoute().query;
  const { readOnly } = useLive().pulse;
  const [opened, setOpened] = useState<readonly string[]>([]);
  const isOpen = ({ changeId }: HistoryEntry): boolean => opened.includes(changeId);
  const toggle = (change: HistoryEntry): void =>
    setOpened(isOpen(change) ? opened.filter((id) => id !== change.changeId) : [...opened, change.changeId]);
  const { view, pointer, waiting } = useSteadyList(false, ({ changes }) => changes.some(isOpen));
  const space = useView("space", {}, view.data?.position ?? 0).data;
  const names = [...new Set(view.data?.changes.flatMap((change) => [change.agent ?? [], change.principal].flat()))];
  const latest = view.data?.changes.find(({ tool }) => tool !== "undo");
  const latestAgent = latest?.agent ?? latest?.principal ?? names[0];
  return (
    <>
      <div class="filters">
        <Filter name="agent" label="Agent" />
        <Filter name="path" label="File or folder" />
        {space && space.changes > 0 && (
          <span class="soft small">
            {count(space.changes, "change")} kept, in {formatBytes(space.bytes)}
          </span>
        )}
        {latestAgent !== undefined && (
          <div class="buttons">
            <Button disabled={readOnly} onClick={() => setQuery({ takeBack: latestAgent, since: "30m" })}>
              Take back work
            </Button>
            <Button disabled={readOnly} onClick={() => setQuery({ commit: true })}>
              Commit undos
            </Button>
          </div>
        )}
      </div>
      <Await view={view}>
        {({ changes, next }) => (
          <div class="panel" {...pointer}>
            {waiting}
            {changes.length === 0 &&
              (agent || path ? (
                <Empty icon="search" title="No change matches">
                  Try a part of a name or path, or a glob such as <code>*.js</code>.
                </Empty>
              ) : (
                <Empty icon="undo" title="No changes yet">
                  Whatever an agent writes appears here at once, with its diff and a way to undo it.
                </Empty>
              ))}
            <ul class="rows" aria-label="Changes">
              {changes.map((change) => (
                <Change key={change.changeId} change={change} isOpen={isOpen(change)} onToggle={() => toggle(change)} />
              ))}
            </ul>
            <Pager next={next} />
          </div>
        )}
      </Await>
      {takeBack && <TakeBackDialog by={takeBack} names={names} />}
      {commit && <CommitDialog />}
    </>
  );
}
