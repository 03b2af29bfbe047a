import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { LIMITS } from "../../../../base/limits.js";
import { TASK_STATUSES } from "../../../../project/views.js";
import type { BoardAgent, BoardSummary } from "../../board/api.js";
import { useLive, useView } from "../data/live.js";
import { linkTo, useRoute } from "../data/route.js";
import { Filter } from "../ui/controls.js";
import { Await, Empty, Panel, Problem } from "../ui/layout.js";
import { Avatar, Path, When } from "../ui/marks.js";
import { formatCount } from "../ui/numbers.js";
import { Column } from "./column.js";
import { Directives } from "./directives.js";
import { Checkpoints, Decisions } from "./record.js";
import { STATUSES } from "./statuses.js";
import { TaskDialog } from "./task.js";

const FIRST_ITEMS = 8;
const ACTIVE_MS = 60_000;

function Goal({ goal, phase, counts }: BoardSummary): VNode {
  const counted = (["done", "review", "in_progress", "blocked", "todo"] as const).filter(
    (status) => counts[status] > 0,
  );
  const total = counted.reduce((sum, status) => sum + counts[status], 0);
  return (
    <header class="goal">
      <div>
        {phase && <p class="phase">{phase}</p>}
        <h1 class={(goal?.length ?? 0) > 160 ? "long" : ""}>{goal ?? "No goal yet"}</h1>
      </div>
      {total > 0 && (
        <div class="progress">
          <p>
            <strong>{formatCount(counts.done)}</strong> of {formatCount(total)} done
          </p>
          <div class="track" aria-hidden="true">
            {counted.map((status) => (
              <span key={status} class={STATUSES[status].tone} style={{ flexGrow: String(counts[status]) }} />
            ))}
          </div>
        </div>
      )}
    </header>
  );
}

function AgentCard({ name, task, lastCall }: BoardAgent): VNode {
  const { now } = useLive().pulse;
  const isActive = lastCall !== undefined && now - Date.parse(lastCall.time) < ACTIVE_MS;
  const [path] = lastCall?.paths ?? [];
  return (
    <a class={`agent ${isActive ? "active" : ""}`} href={linkTo("calls", { agent: lastCall?.agent ?? name })}>
      <Avatar name={name} />
      <span class="line">
        <strong class="cut">{name}</strong>
        <span class="soft small">{lastCall && <When time={lastCall.time} />}</span>
      </span>
      <span class={`cut ${task ? "" : "soft"}`}>{task ? `${task.id} ${task.title}` : "Holds no task"}</span>
      <span class="cut soft small">
        {lastCall ? <code>{lastCall.tool}</code> : "No recent call"} {path && <Path path={path} />}
      </span>
    </a>
  );
}

function Tasks({
  board,
  isFiltered,
  showMore,
}: {
  board: BoardSummary;
  isFiltered: boolean;
  showMore?: () => void;
}): VNode {
  const { mcpUrl } = useLive().pulse;
  const { counts, columns } = board;
  if (TASK_STATUSES.every((status) => counts[status] === 0)) {
    return (
      <div class="panel">
        <Empty icon="board" title="No tasks yet">
          Connect an agent to <code>{mcpUrl}</code> and ask it to plan your project. Its tasks appear here as it writes
          them.
        </Empty>
      </div>
    );
  }
  const shown = TASK_STATUSES.filter((status) => counts[status] > 0 || (status !== "blocked" && status !== "dropped"));
  return (
    <section class="stack" aria-label="Tasks">
      <div class="toolbar">
        <h2>Tasks</h2>
        <Filter name="filter" label="Filter tasks" />
      </div>
      <div class="columns">
        {shown.map((status) => (
          <Column key={status} status={status} cards={columns[status]} isFiltered={isFiltered} showMore={showMore} />
        ))}
      </div>
    </section>
  );
}

export function BoardPage(): VNode {
  const { filter, task } = useRoute().query;
  const [limit, setLimit] = useState(FIRST_ITEMS);
  const view = useView("board", { filter, limit });
  const most = LIMITS.dashboardListItems;
  const showMore = limit < most ? () => setLimit(Math.min(limit * 4, most)) : undefined;
  return (
    <Await view={view}>
      {(board) => (
        <>
          <Goal {...board} />
          {board.problems.total > 0 && (
            <Problem>
              {board.problems.items.map(({ file, line, message }, index) => (
                <p key={index}>
                  <code>{`${file}:${line}`}</code> {message}
                </p>
              ))}
              {board.problems.total > limit && <p>And {formatCount(board.problems.total - limit)} more.</p>}
            </Problem>
          )}
          {board.agents.length > 0 && (
            <section class="agents" aria-label="Agents">
              {board.agents.map((agent) => (
                <AgentCard key={agent.name} {...agent} />
              ))}
            </section>
          )}
          <Tasks board={board} isFiltered={filter !== undefined} showMore={showMore} />
          <div class="record">
            <Directives directives={board.directives} agents={board.agents} />
            <Checkpoints checkpoints={board.checkpoints} showMore={showMore} />
            <Decisions decisions={board.decisions} showMore={showMore} />
          </div>
          {board.blueprint && (
            <Panel title="Blueprint">
              <p class="prose padded">{board.blueprint}</p>
            </Panel>
          )}
          {task !== undefined && <TaskDialog key={task} id={task} />}
        </>
      )}
    </Await>
  );
}
