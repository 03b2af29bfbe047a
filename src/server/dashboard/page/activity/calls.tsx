import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { formatBytes } from "../../../../base/wording.js";
import type { RecentCall } from "../../../audit/recent.js";
import { useLive, useView } from "../data/live.js";
import { linkWith, setQuery, useRoute } from "../data/route.js";
import { Button, Dialog, Filter, Pager } from "../ui/controls.js";
import { Await, Empty } from "../ui/layout.js";
import { Path, Tag, When, Who } from "../ui/marks.js";
import { formatDuration } from "../ui/numbers.js";
import { UndoButton } from "./changes.js";
import { ChangeDiff } from "./diff.js";

interface SelectProps {
  readonly name: string;
  readonly label: string;
  /** Text by value. The empty value stands for no filter. */
  readonly options: Readonly<Record<string, string>>;
}

function Select({ name, label, options }: SelectProps): VNode {
  const value = useRoute().query[name] ?? "";
  return (
    <select
      aria-label={label}
      value={value}
      onChange={(event) => setQuery({ [name]: event.currentTarget.value, before: undefined })}
    >
      {Object.entries({ ...options, [value]: options[value] ?? value }).map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}

function CallRow({ call, onShow }: { call: RecentCall; onShow: (changeId: string) => void }): VNode {
  const { time, agent, tool, paths, outcome, durationMs, replyBytes, changeId } = call;
  return (
    <tr>
      <td>
        <a href={linkWith({ agent, before: undefined })}>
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
  const { agent, tool, outcome, before } = useRoute().query;
  const [shown, setShown] = useState<string>();
  const view = useView("calls", { agent: agent?.trim(), tool, outcome, before });
  const tools = Object.fromEntries(view.data?.tools.map((name) => [name, name]) ?? []);
  const none =
    agent || tool || outcome ? (
      <Empty icon="search" title="No call matches">
        Give an agent's whole name, or clear a filter.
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
        <Select name="tool" label="Tool" options={{ "": "All tools", ...tools }} />
        <Select name="outcome" label="Outcome" options={{ "": "All outcomes", ok: "Succeeded", error: "Failed" }} />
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
