import type { VNode } from "preact";
import { useLive } from "../data/live.js";
import { linkTo } from "../data/route.js";
import { Panel } from "../ui/layout.js";

/** Stands in for the columns while there is no task. */
export function FirstSteps(): VNode {
  const { mcpUrl } = useLive().pulse;
  return (
    <Panel title="No tasks yet">
      <ol class="first-steps padded">
        <li>
          <a class="link" href={linkTo("connect")}>
            Connect an agent
          </a>
          , such as claude.ai or Claude Code, to <code>{mcpUrl}</code>.
        </li>
        <li>
          Tell it what you want: <q>Call resume in Baton, then plan this project as tasks.</q> Or add a task yourself.
        </li>
        <li>
          Tell a builder: <q>Claim the next task in Baton and build it.</q>
        </li>
        <li>Come back here. Questions and reviews are at the top of this page.</li>
      </ol>
    </Panel>
  );
}
