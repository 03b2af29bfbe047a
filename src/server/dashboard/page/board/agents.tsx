import type { VNode } from "preact";
import type { BoardAgent } from "../../board/api.js";
import { useLive } from "../data/live.js";
import { linkTo } from "../data/route.js";
import { Avatar, Path, Tag, type Tone, When } from "../ui/marks.js";

const ACTIVE_MS = 60_000;

const STATES: Readonly<Partial<Record<BoardAgent["state"], { label: string; tone: Tone }>>> = {
  asking: { label: "Waits for an answer", tone: "accent" },
  landing: { label: "Waits for its checks", tone: "accent" },
  stopped: { label: "Stopped", tone: "warn" },
};

/** Calls without a label or a session cannot be told apart, and edits with a client's own tools are no calls. */
function LastCall({ call }: { call: BoardAgent["lastCall"] }): VNode {
  if (call === undefined) return <>Holds its claim</>;
  const [path] = call.paths;
  return (
    <>
      <code>{call.tool}</code> {path && <Path path={path} />}
    </>
  );
}

function AgentCard({ name, state, task, activeAt, lastCall }: BoardAgent): VNode {
  const { now } = useLive().pulse;
  const isActive = activeAt !== undefined && now - activeAt < ACTIVE_MS;
  const mark = STATES[state];
  return (
    <a class={`agent ${isActive ? "active" : ""}`} href={linkTo("calls", { agent: `"${lastCall?.agent ?? name}"` })}>
      <Avatar name={name} />
      <span class="line">
        <strong class="cut">{name}</strong>
        <span class="soft small">{activeAt !== undefined && <When time={activeAt} />}</span>
      </span>
      <span class={`cut ${task ? "" : "soft"}`}>{task ? `${task.id} ${task.title}` : "Holds no task"}</span>
      <span class="cut soft small">
        {mark ? <Tag tone={mark.tone}>{mark.label}</Tag> : <LastCall call={lastCall} />}
      </span>
    </a>
  );
}

export function Agents({ agents }: { agents: readonly BoardAgent[] }): VNode | null {
  if (agents.length === 0) return null;
  return (
    <section class="agents" aria-label="Agents">
      {agents.map((agent) => (
        <AgentCard key={`${agent.name} ${agent.task?.id}`} {...agent} />
      ))}
    </section>
  );
}
