import type { DebugPolicy } from "../../execution/debug/sessions.js";
import { runsCode } from "../run/await-job.js";
import type { Tool } from "../tool.js";
import { debugBreakpoints } from "./debug-breakpoints.js";
import { debugInspect } from "./debug-inspect.js";
import { debugSession } from "./debug-session.js";
import { debugStep } from "./debug-step.js";
import { debugSwap } from "./debug-swap.js";

export function debugTools(policy: DebugPolicy, openWorld: boolean): Tool[] {
  const hints = runsCode(openWorld);
  return [
    debugSession(policy, hints),
    debugBreakpoints({ ...hints, destructive: false }),
    debugStep(policy, hints),
    debugInspect({ readOnly: true, destructive: false, idempotent: true, openWorld }),
    debugSwap(hints),
  ];
}
