import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Truncated } from "../../api.js";
import type { ShownNeed } from "../../board/api.js";
import { linkWith } from "../data/route.js";
import { Markdown } from "../markdown/markdown.js";
import { Advise, Drop, Free, Reopen, Verdict } from "../task/actions.js";
import { TaskLink, Verified } from "../task/metadata.js";
import { Uncommitted } from "../task/work.js";
import { Button } from "../ui/controls.js";
import { Panel } from "../ui/layout.js";
import { Tag, type Tone, When, Who } from "../ui/marks.js";
import { Answers } from "./question.js";
import { type Growing, More } from "./record.js";
import { useArrival, useSteadyRows } from "./steady.js";

export const NEED_KINDS: Readonly<Record<ShownNeed["kind"], { label: string; noun: string; tone: Tone }>> = {
  question: { label: "Question", noun: "question", tone: "accent" },
  review: { label: "Review", noun: "review", tone: "review" },
  blocked: { label: "Blocked", noun: "blocked task", tone: "bad" },
  landing: { label: "Did not land", noun: "failed landing", tone: "bad" },
  run: { label: "Run ended", noun: "unfinished run", tone: "bad" },
  stopped: { label: "Agent stopped", noun: "stopped agent", tone: "warn" },
};

function Remedies({ kind, id, by, task, versions, runId }: ShownNeed): VNode {
  const shown = { id, versions };
  return (
    <div class="buttons">
      {runId !== undefined && kind !== "review" && (
        <a class="button" href={linkWith({ run: runId })}>
          Log
        </a>
      )}
      {kind === "landing" && (
        <a class="button" href={linkWith({ task: id })}>
          Output
        </a>
      )}
      {kind === "review" && <Verdict {...shown} />}
      {kind !== "review" && kind !== "landing" && <Drop {...shown} />}
      {kind === "blocked" && <Reopen {...shown} isBlocked />}
      {(kind === "landing" || kind === "run") && <Advise {...shown} />}
      {kind === "stopped" && <Free {...shown} holder={by ?? "Its agent"} assignee={task?.assignee ?? null} />}
    </div>
  );
}

function NeedRow({ need, past }: { need: ShownNeed; past: string | undefined }): VNode {
  const { kind, by, time, text, task, question, failure, work, versions } = need;
  return (
    <li class={`need ${useArrival()}`}>
      <fieldset disabled={past !== undefined} aria-label={`${NEED_KINDS[kind].label} ${need.id}`}>
        <div class="what">
          <div class="tags">
            <Tag tone={NEED_KINDS[kind].tone}>{NEED_KINDS[kind].label}</Tag>
            {task && <TaskLink {...task} />}
            <span class="tags small soft">
              {by && <Who name={by} />}
              {time && <When time={time} />}
              {kind === "review" && task && <Verified verified={task.verified} />}
            </span>
          </div>
          {text && <Markdown text={text} />}
          {failure && <p class="failure">{failure}</p>}
          {work && <Uncommitted {...work} />}
          {question && <Answers question={question} versions={versions} />}
        </div>
        {!question && <Remedies {...need} />}
      </fieldset>
      {past && <span class="past">{past}</span>}
    </li>
  );
}

export function Needs({ needs, showMore }: Growing & { needs: Truncated<ShownNeed> }): VNode | null {
  const element = useRef<HTMLDivElement>(null);
  const isInUse = element.current?.matches(":hover, :focus-within") ?? false;
  // A finger gives no sign before it lands.
  const mayBeTapped = needs.total > 0 && matchMedia("(hover: none)").matches;
  const rows = useSteadyRows(needs.items, isInUse || mayBeTapped);
  if (rows.length === 0) return null;
  const fateOf = ({ id }: ShownNeed): string =>
    needs.items.some((other) => other.id === id) ? "Changed: see below" : "No longer needs you";
  const skip = (
    <Button kind="quiet" onClick={() => document.querySelector<HTMLElement>(".goal button")?.focus()}>
      Skip to the goal
    </Button>
  );
  return (
    <div ref={element} class="needs">
      <Panel title="Needs you" total={needs.total} aside={skip}>
        <ul class="rows">
          {rows.map(({ key, item, isPast }) => (
            <NeedRow key={key} need={item} past={isPast ? fateOf(item) : undefined} />
          ))}
        </ul>
        <More list={needs} showMore={showMore} />
      </Panel>
    </div>
  );
}
