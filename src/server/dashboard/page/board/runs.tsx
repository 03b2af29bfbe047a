import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { describeSpan } from "../../../../base/duration.js";
import type { RunOutcome } from "../../../../project/runs/run-table.js";
import type { BoardSummary, ShownRun } from "../../board/api.js";
import { type Growing, More } from "./record.js";
import { useLive, useView } from "../data/live.js";
import { linkWith, setQuery } from "../data/route.js";
import { TaskLink } from "../task/metadata.js";
import { Button, Confirm, Dialog } from "../ui/controls.js";
import { Await, Panel } from "../ui/layout.js";
import { Tag, type Tone, When, Who } from "../ui/marks.js";

const OUTCOMES: Readonly<Record<RunOutcome, { label: string; tone: Tone }>> = {
  done: { label: "Done", tone: "good" },
  review: { label: "For review", tone: "review" },
  blocked: { label: "Blocked", tone: "bad" },
  "sent back": { label: "Sent back", tone: "warn" },
  failed: { label: "Failed", tone: "bad" },
  asked: { label: "Asked", tone: "accent" },
  "stepped aside": { label: "Stepped aside", tone: "warn" },
  stopped: { label: "Stopped", tone: "plain" },
};

const formatCost = (cost: number): string => `$${cost.toFixed(2)}`;

function State({ job, outcome, stoppedBy }: ShownRun): VNode {
  if (outcome === undefined)
    return <Tag tone="accent">{stoppedBy ? "Stopping" : job === "build" ? "Building" : "Reviewing"}</Tag>;
  const { label, tone } = OUTCOMES[stoppedBy && outcome !== "done" ? "stopped" : outcome];
  return <Tag tone={tone}>{label}</Tag>;
}

function Summary(run: ShownRun): VNode {
  const { now } = useLive().pulse;
  const { agent, client, attempt, started, ended, cost, outcome, reason, action, stoppedBy } = run;
  const span = (outcome === undefined || ended !== undefined) && describeSpan(Math.max(0, (ended ?? now) - started));
  const parts = [agent, client, attempt > 1 && `attempt ${attempt}`, span, cost !== undefined && formatCost(cost)];
  const latest = stoppedBy ? `Stopped by ${stoppedBy}.` : outcome === undefined ? action : reason;
  return (
    <div class="what">
      <div class="tags">
        <State {...run} /> <TaskLink {...run.task} />
      </div>
      <p class="small soft">
        {parts.filter(Boolean).join(" · ")}
        {ended !== undefined && " · "}
        {ended !== undefined && <When time={ended} />}
      </p>
      {latest && <p class="small soft last-note">{latest}</p>}
    </div>
  );
}

function Stop({ id, agent, job, task, outcome, stoppedBy }: ShownRun): VNode | null {
  const { act } = useLive();
  if (outcome !== undefined || stoppedBy !== undefined) return null;
  return (
    <Confirm verb="Stop" subject={agent} onConfirm={() => act("stop_run", { id }, `${agent} is stopping.`)}>
      {job === "build"
        ? `Its work is kept, and ${task.id} is blocked until you unblock it.`
        : `${task.id} stays in review, for you.`}
    </Confirm>
  );
}

export function RunList({ runs }: { runs: readonly ShownRun[] }): VNode {
  return (
    <ul class="rows runs">
      {runs.map((run) => (
        <li key={run.id} class="row">
          <Summary {...run} />
          <div class="buttons">
            <Stop {...run} />
            <a class="button" aria-label={`Log of ${run.agent}`} href={linkWith({ run: run.id })}>
              Log
            </a>
          </div>
        </li>
      ))}
    </ul>
  );
}

export function Runs({ runs, cost, showMore }: Pick<BoardSummary, "runs" | "cost"> & Growing): VNode | null {
  if (runs.total === 0) return null;
  const aside = cost !== null && <span class="soft">{formatCost(cost)} in all</span>;
  return (
    <Panel title="Runs" total={runs.total} aside={aside}>
      <RunList runs={runs.items} />
      <More list={runs} showMore={showMore} />
    </Panel>
  );
}

export function LandingQueue({ landings }: Pick<BoardSummary, "landings">): VNode | null {
  if (landings.length === 0) return null;
  return (
    <Panel title="Landing queue" total={landings.length}>
      <ol class="rows">
        {landings.map(({ taskId, title, agent }, place) => (
          <li key={`${taskId} ${agent}`} class="row">
            <div class="what tags">
              <Tag tone={place === 0 ? "accent" : "plain"}>{place === 0 ? "Being checked" : "Waiting"}</Tag>
              <TaskLink id={taskId} title={title} />
            </div>
            <Who name={agent} />
          </li>
        ))}
      </ol>
    </Panel>
  );
}

/** It follows the end of the log, unless the owner has scrolled away from there. */
function Log({ text }: { text: string }): VNode {
  const element = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) element.current?.scrollTo(0, element.current.scrollHeight);
  }, [text]);
  function noteScroll({ currentTarget: { scrollHeight, scrollTop, clientHeight } }: { currentTarget: Element }): void {
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < 8;
  }
  return (
    <pre ref={element} class="log" role="log" aria-live="off" tabIndex={0} onScroll={noteScroll}>
      {text || "It has printed nothing."}
    </pre>
  );
}

export function RunDialog({ id }: { id: string }): VNode {
  const { now } = useLive().pulse;
  const [whole, setWhole] = useState(false);
  // Output is no call, so the log follows the clock, until the run has ended.
  const endedAt = useRef<number>(undefined);
  const view = useView("run", { id, whole }, endedAt.current ?? now);
  endedAt.current = view.data?.ended;
  return (
    <Dialog wide title={view.data?.agent ?? "A run"} onClose={() => setQuery({ run: undefined })}>
      <Await view={view}>
        {(run) => (
          <>
            <div class="line">
              <Summary {...run} />
              <Stop {...run} />
            </div>
            {run.isCut && <Button onClick={() => setWhole(true)}>Show the whole log</Button>}
            <Log text={run.log} />
          </>
        )}
      </Await>
    </Dialog>
  );
}
