import type { VNode } from "preact";
import { count } from "../../../../base/wording.js";
import type { TaskStatus } from "../../../../project/views.js";
import type { Truncated } from "../../api.js";
import type { Card } from "../../board/api.js";
import { linkWith } from "../data/route.js";
import { InlineMarkdown } from "../markdown/markdown.js";
import { describeWait, Verified } from "../task/metadata.js";
import { Icon } from "../ui/icon.js";
import { Tag, Who } from "../ui/marks.js";
import { formatCount } from "../ui/numbers.js";
import { type Growing, More } from "./record.js";
import { STATUSES } from "./statuses.js";

function TaskCard({ card }: { card: Card }): VNode {
  const { id, title, status, assignee, claimedBy, priority, ready, waits, verified, noteCount, lastNote } = card;
  const who = claimedBy ?? card.author;
  const isOpen = status !== "done" && status !== "dropped";
  return (
    <li class={`card ${isOpen ? "" : "closed"}`}>
      <div class="line small soft">
        <code>{id}</code>
        {isOpen && priority < 3 && <Tag tone="warn">Priority {priority}</Tag>}
        {noteCount > 0 && (
          <span class="notes" role="img" aria-label={count(noteCount, "note")}>
            <Icon name="note" /> {noteCount}
          </span>
        )}
      </div>
      <a href={linkWith({ task: id })} data-task={id}>
        {title}
      </a>
      {isOpen && lastNote && (
        <p class="last-note small soft">
          <InlineMarkdown text={lastNote} />
        </p>
      )}
      {waits.map((wait) => (
        <p key={`${wait.on} ${wait.id}`} class="last-note small soft">
          {describeWait(wait)}
        </p>
      ))}
      {isOpen && (
        <div class="tags small">
          {who ? <Who name={who} /> : assignee && <span class="soft cut">For {assignee}</span>}
          {ready && <Tag tone="good">Ready</Tag>}
          {card.leftBy && <span class="cut left">Left by {card.leftBy}</span>}
          <Verified verified={verified} />
        </div>
      )}
    </li>
  );
}

interface ColumnProps extends Growing {
  readonly status: TaskStatus;
  readonly cards: Truncated<Card>;
  readonly isFiltered: boolean;
}

export function Column({ status, cards, isFiltered, showMore }: ColumnProps): VNode {
  const { label, tone, whenEmpty } = STATUSES[status];
  return (
    <section class={`column ${status}`} aria-label={label}>
      <h3>
        <span class={`dot ${tone}`} /> {label} <span class="total">{formatCount(cards.total)}</span>
      </h3>
      {cards.total === 0 && <p class="vacant">{isFiltered ? "No match" : whenEmpty}</p>}
      <ul>
        {cards.items.map((card) => (
          <TaskCard key={card.id} card={card} />
        ))}
      </ul>
      <More list={cards} showMore={showMore} />
    </section>
  );
}
