import type { VNode } from "preact";
import type { Checkpoint, Decision } from "../../../../project/views.js";
import type { Truncated } from "../../api.js";
import { Button } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Panel } from "../ui/layout.js";
import { Tag, When } from "../ui/marks.js";
import { formatCount } from "../ui/numbers.js";
import { STATUSES } from "./statuses.js";

interface Growing {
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
          <p>{summary}</p>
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

function DecisionRow({ id, title, context, decision, consequences, supersededBy }: Decision): VNode {
  const parts = Object.entries({ Context: context, Decision: decision, Consequences: consequences });
  return (
    <details class="decision">
      <summary>
        <Icon name="chevron" />
        <span>
          {title} {supersededBy && <Tag>Replaced by {supersededBy}</Tag>}
        </span>
        <code class="small soft">{id}</code>
      </summary>
      <dl>
        {parts
          .filter(([, text]) => text !== "")
          .map(([name, text]) => (
            <div key={name}>
              <dt class="small soft">{name}</dt>
              <dd class="prose">{text}</dd>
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
