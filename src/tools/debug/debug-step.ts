import * as z from "zod";
import type { DebugPolicy } from "../../execution/debug/sessions.js";
import { lowered } from "../arguments.js";
import { defineTool, type Hints, type Tool } from "../tool.js";
import { sessionId, threadId } from "./arguments.js";
import { describeState } from "./describe-state.js";

export function debugStep({ waitSeconds }: DebugPolicy, hints: Hints): Tool {
  return defineTool({
    name: "debug_step",
    title: "Step or resume",
    description:
      "Resumes the debugged program, steps one line over, into or out of a call, pauses it, or just waits. Gives the next stop with its line, variables and stack, or the exit code, and the new output. A test that passed exits with 0. A stop holds all threads.",
    returns:
      "`sessionId`, `state` (starting, running, paused, ended), `output`; when paused `stop: {reason, threadId, breakpointId, exception}`, `at: {frameId, path, line, source}`, `variables`, `frames`; when ended `endReason`, `exitCode`, `changeId`",
    needs: "builder",
    hints,
    input: z.object({
      action: z.enum(["continue", "over", "into", "out", "pause", "wait"]),
      threadId,
      timeoutSeconds: z.int().min(0).default(waitSeconds).describe("How long to wait for a stop. It runs on after."),
      sessionId,
    }),
    async run({ action, ...args }, context) {
      const { call } = context;
      const session = context.service("debugSessions").find(call.caller, args.sessionId);
      await session.exclusive(call, async () => {
        if (action === "pause") await session.demandLive().pause(args.threadId);
        else if (action !== "wait") await session.demandLive().resume(action, args.threadId);
      });
      const limit = lowered("timeoutSeconds", args.timeoutSeconds, waitSeconds);
      await session.waitFor(["paused", "ended"], limit.value, call.signal);
      const reply = await session.exclusive(call, () => describeState(session, context));
      return { ...reply, notes: [...limit.notes, ...(reply.notes ?? [])] };
    },
  });
}
