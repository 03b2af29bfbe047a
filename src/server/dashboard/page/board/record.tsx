import type { VNode } from "preact";
import type { Checkpoint, Decision } from "../../../../project/views.js";
import type { Truncated } from "../../api.js";
import { Diff, type LoadedDiff } from "../activity/diff.js";
import { fetchView } from "../data/client.js";
import { useView } from "../data/live.js";
import { linkWith, setQuery } from "../data/route.js";
import { InlineMarkdown, Markdown } from "../markdown/markdown.js";
import { TaskLink } from "../task/metadata.js";
import { Button, Dialog } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Await, Panel } from "../ui/layout.js";
import { Tag, When } from "../ui/marks.js";
import { formatCount } from "../ui/numbers.js";
import { STATUSES } from "./statuses.js";

export interface Growing {
  /** Absent once the lists are as long as they may be. */
  readonly showMore?: () => void;
}

export function More({ list, showMore }: Growing & { list: Truncated<unknown> }): VNode | null {
  const left = list.total - list.items.length;
  if (left === 0) return null;
  return (
    <div class="more">
      <Button kind="quiet" disabled={showMore === undefined} onClick={() => showMore?.()}>
        {formatCount(left)} more
      </Button>
    </div>
  );
}

export function Timeline({ checkpoints }: { checkpoints: readonly Checkpoint[] }): VNode {
  return (
    <ol class="timeline">
      {checkpoints.map(({ id, time, author, summary, commit, taskId, status }) => (
        <li key={`${id} ${time} ${commit}`}>
          <span class={`dot ${status ? STATUSES[status].tone : "plain"}`} />
          <a class="last-note" href={linkWith({ checkpoint: id })}>
            <InlineMarkdown text={summary} />
          </a>
          <p class="small soft">
            <code>{id}</code> · {taskId && `${taskId} · `}
            {author} · <When time={time} /> · <code title={commit}>{commit.slice(0, 7)}</code>
          </p>
        </li>
      ))}
    </ol>
  );
}

export function Checkpoints({ checkpoints, showMore }: Growing & { checkpoints: Truncated<Checkpoint> }): VNode {
  return (
    <Panel title="Checkpoints" total={checkpoints.total}>
      <div class="padded">
        {checkpoints.total === 0 && (
          <p class="soft">Each time an agent commits its work and hands it on, it shows here.</p>
        )}
        <Timeline checkpoints={checkpoints.items} />
      </div>
      <More list={checkpoints} showMore={showMore} />
    </Panel>
  );
}

async function pageOfCheckpoint(id: string, cursor?: string): Promise<LoadedDiff> {
  const { diff, notes, nextCursor } = await fetchView("checkpoint", { id, cursor });
  const isEmpty = diff === "" && cursor === undefined;
  const footnotes = isEmpty ? ["This repository shows no work that it committed.", ...notes] : notes;
  return { diff, footnotes, next: nextCursor === undefined ? undefined : () => pageOfCheckpoint(id, nextCursor) };
}

export function CheckpointDialog({ id }: { id: string }): VNode {
  const view = useView("checkpoint", { id }, 0);
  return (
    <Dialog wide title={`Checkpoint ${id}`} onClose={() => setQuery({ checkpoint: undefined })}>
      <Await view={view}>
        {({ summary, author, time, commit, task }) => (
          <>
            {task && <TaskLink {...task} />}
            <Markdown text={summary} />
            <p class="small soft">
              {author} · <When time={time} /> · <code>{commit}</code>
            </p>
            <Diff first={() => pageOfCheckpoint(id)} />
          </>
        )}
      </Await>
    </Dialog>
  );
}

function DecisionRow({ id, title, context, decision, consequences, supersededBy, recorded }: Decision): VNode {
  const parts = Object.entries({ Context: context, Decision: decision, Consequences: consequences });
  return (
    <details class="decision">
      <summary>
        <Icon name="chevron" />
        <div>
          {title} {supersededBy && <Tag>Replaced by {supersededBy}</Tag>}
          {recorded && (
            <p class="small soft">
              {recorded.author && `${recorded.author} · `}
              <When time={recorded.time} />
            </p>
          )}
        </div>
        <code class="small soft">{id}</code>
      </summary>
      <dl>
        {parts
          .filter(([, text]) => text !== "")
          .map(([name, text]) => (
            <div key={name}>
              <dt class="small soft">{name}</dt>
              <dd>
                <Markdown text={text} />
              </dd>
            </div>
          ))}
      </dl>
    </details>
  );
}

export function Decisions({ decisions, showMore }: Growing & { decisions: Truncated<Decision> }): VNode {
  return (
    <Panel title="Decisions" total={decisions.total}>
      {decisions.total === 0 && (
        <p class="padded soft">Agents record their design choices here, each with its reason.</p>
      )}
      {decisions.items.map((decision) => (
        <DecisionRow key={`${decision.id} ${decision.title}`} {...decision} />
      ))}
      <More list={decisions} showMore={showMore} />
    </Panel>
  );
}
