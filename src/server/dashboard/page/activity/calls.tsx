import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { formatBytes } from "../../../../base/wording.js";
import type { RecentCall } from "../../../audit/recent.js";
import type { Query } from "../data/client.js";
import { useLive, useView } from "../data/live.js";
import { linkWith, setQuery, useRoute } from "../data/route.js";
import { Button, Dialog, Filter, Pager } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Await, Empty } from "../ui/layout.js";
import { Path, Tag, When, Who } from "../ui/marks.js";
import { formatDuration } from "../ui/numbers.js";
import { Select } from "../ui/select.js";
import { UndoButton } from "./changes.js";
import { ChangeDiff } from "./diff.js";

const OUTCOMES = [
  ["", "All outcomes"],
  ["ok", "Succeeded"],
  ["error", "Failed"],
] as const;
const TOOL_GROUPS = [
  ["", "All tools"],
  ["edits", "Editing tools"],
] as const;

const narrow = (query: Query): void => setQuery({ ...query, before: undefined });

function CallRow({ call, onShow }: { call: RecentCall; onShow: (changeId: string) => void }): VNode {
  const { time, agent, tool, paths, outcome, durationMs, replyBytes, changeId } = call;
  return (
    <tr>
      <td>
        <a href={linkWith({ agent: `"${agent}"`, before: undefined })}>
          <Who name={agent} />
        </a>
      </td>
      <td>
        <code>{tool}</code>
      </td>
      <td class="broad">
        {paths[0] !== undefined && <Path path={paths[0]} />}
        {paths.length > 1 && <span class="soft small"> and more</span>}
      </td>
      <td>
        {outcome !== "ok" && <Tag tone="bad">{outcome}</Tag>}
        {outcome === "ok" && changeId === undefined && <span class="soft">ok</span>}
        {changeId !== undefined && (
          <button type="button" class="link" onClick={() => onShow(changeId)}>
            View change
          </button>
        )}
      </td>
      <td class="number soft optional">{formatDuration(durationMs)}</td>
      <td class="number soft optional">{formatBytes(replyBytes)}</td>
      <td class="number soft">
        <When time={time} />
      </td>
    </tr>
  );
}

export function Calls(): VNode {
  const { mcpUrl } = useLive().pulse;
  const { agent, tool = "", outcome = "", since, before } = useRoute().query;
  const [shown, setShown] = useState<string>();
  const view = useView("calls", { agent, tool, outcome, since, before });
  const tools = view.data?.tools.map((name) => [name, name] as const) ?? [];
  const none =
    agent || tool || outcome || since ? (
      <Empty icon="search" title="No call matches">
        Try a part of the agent's name, or clear a filter.
      </Empty>
    ) : (
      <Empty icon="activity" title="No calls yet">
        Once an agent connects to <code>{mcpUrl}</code>, every call that it makes appears here.
      </Empty>
    );
  return (
    <>
      <div class="filters">
        <Filter name="agent" label="Agent" />
        <Select
          label="Tool"
          value={tool}
          options={[...TOOL_GROUPS, ...tools]}
          onChange={(name) => narrow({ tool: name })}
        />
        <Select label="Outcome" value={outcome} options={OUTCOMES} onChange={(name) => narrow({ outcome: name })} />
        {since && (
          <Button onClick={() => narrow({ since: undefined })}>
            Since {new Date(Number(since)).toLocaleString()} <Icon name="close" />
          </Button>
        )}
      </div>
      <Await view={view}>
        {({ calls, next }) => (
          <div class="panel">
            {calls.length === 0 ? (
              none
            ) : (
              <table class="folding" aria-label="Calls">
                <thead>
                  <tr>
                    <th>Agent</th>
                    <th>Tool</th>
                    <th>Path</th>
                    <th>Outcome</th>
                    <th class="number">Took</th>
                    <th class="number">Reply</th>
                    <th class="number">When</th>
                  </tr>
                </thead>
                <tbody>
                  {calls.map((call) => (
                    <CallRow key={call.position} call={call} onShow={setShown} />
                  ))}
                </tbody>
              </table>
            )}
            <Pager next={next} />
          </div>
        )}
      </Await>
      {shown !== undefined && (
        <Dialog wide title="Change" onClose={() => setShown(undefined)}>
          <ChangeDiff changeId={shown} />
          <footer>
            <Button onClick={() => setShown(undefined)}>Close</Button>
            <UndoButton changeId={shown} onUndone={() => setShown(undefined)} />
          </footer>
        </Dialog>
      )}
    </>
  );
}
