import type { VNode } from "preact";
import { useLive } from "../data/live.js";
import { useSingleClick } from "../ui/controls.js";

export function PauseSwitch(): VNode {
  const { pulse, act } = useLive();
  const paused = pulse.pausedAt !== null;
  const outcome = paused ? "Agents can write again." : "Paused. Agents can only read.";
  const click = useSingleClick(() => act("pause", { paused: !paused }, outcome));
  return (
    <button
      type="button"
      class="switch"
      role="switch"
      aria-checked={paused}
      title="Stop running commands, and make the workspace read-only for every agent"
      {...click}
    >
      Pause
    </button>
  );
}
