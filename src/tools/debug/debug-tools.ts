import type { Sessions } from "../../execution/debug/sessions.js";
import { runsCode } from "../run/await-job.js";
import type { Tool } from "../tool.js";
import { debugBreakpoints } from "./debug-breakpoints.js";
import { debugInspect } from "./debug-inspect.js";
import { debugSession } from "./debug-session.js";
import { debugStep } from "./debug-step.js";
import { debugSwap } from "./debug-swap.js";

export function debugTools(sessions: Sessions, openWorld: boolean): Tool[] {
  const hints = runsCode(openWorld);
  return [
    debugSession(sessions, hints),
    debugBreakpoints(sessions, { ...hints, destructive: false }),
    debugStep(sessions, hints),
    debugInspect(sessions, { readOnly: true, destructive: false, idempotent: true, openWorld }),
    debugSwap(sessions, hints),
  ];
}
