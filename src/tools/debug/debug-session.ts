import * as z from "zod";
import { fitting, pageBytes } from "../../base/budget.js";
import { invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { count, showName } from "../../base/wording.js";
import { checkBreakpoint } from "../../execution/debug/breakpoints.js";
import { showAddress } from "../../execution/debug/debugger.js";
import type { DebugSession, DebugState } from "../../execution/debug/session.js";
import type { DebugPolicy, DebugSessions } from "../../execution/debug/sessions.js";
import { pathArgument } from "../arguments.js";
import { defineTool, type Hints, type Reply, type Tool, type ToolContext } from "../tool.js";
import { breakpoints, sessionId } from "./arguments.js";
import { describeState } from "./describe-state.js";

const word = z.string().regex(/^[^\0]*$/);

const input = z.object({
  action: z.enum(["list", "launch", "attach", "detach"]),
  path: pathArgument.optional().describe("The project, where there are several."),
  main: word.max(500).optional().describe("A main class. By default the only one."),
  test: word.max(500).optional().describe("Class, method or Class#method."),
  args: z.array(word.max(LIMITS.commandCharacters)).max(200).default([]).describe("For the main class."),
  address: z.string().max(300).optional().describe("A host:port that the owner has listed."),
  breakpoints,
  sessionId,
});
type SessionArguments = z.output<typeof input>;

async function list(sessions: DebugSessions, path: string, { call, workspace }: ToolContext): Promise<Reply> {
  const all = await sessions.language.targets(call, await workspace.resolve(path, "read"));
  const targets = fitting(all, pageBytes() / 2);
  const addresses = sessions.policy.addresses.map(showAddress);
  const own = sessions.ownedBy(call.caller).map(({ id, state, spec }) => ({ sessionId: id, state, of: spec.title }));
  const lines = [
    ...targets.map(({ kind, name, path: file }) => `${kind} ${showName(name)} in ${showName(file)}`),
    ...addresses.map((address) => `address ${address}`),
    ...own.map((session) => `session ${session.sessionId} of ${showName(session.of)}, ${session.state}`),
  ];
  const truncated = targets.length < all.length;
  return {
    data: { targets, addresses, sessions: own, ...(truncated && { truncated }) },
    text: lines.join("\n") || "There is no main class or test here, and no address to attach to.",
    notes: truncated ? [`These are ${targets.length} of ${count(all.length, "target")}. Name a smaller path.`] : [],
  };
}

async function open(
  sessions: DebugSessions,
  request: SessionArguments,
  { call, workspace }: ToolContext,
): Promise<DebugSession> {
  const { action, main, test, args, address } = request;
  const checked = await Promise.all(request.breakpoints.map((one) => checkBreakpoint(workspace, one)));
  const path = await workspace.resolve(request.path ?? ".", "read");
  if (action === "attach") {
    if (address) return sessions.attach(call, address, request.path ? path : undefined, checked);
    throw invalid("attach needs an address.", 'See those allowed with action "list".');
  }
  if (test && (main || args.length > 0)) {
    throw invalid("A test takes neither main nor args.", "Leave those out, or the test.");
  }
  return sessions.launch(call, { path, main, test, args }, checked);
}

export function debugSession({ waitSeconds, idleSeconds }: DebugPolicy, hints: Hints): Tool {
  return defineTool({
    name: "debug_session",
    title: "Start or end debugging",
    description: `Debugs Java. list shows the main classes, tests, addresses and your sessions. launch builds a main class or a JUnit test and runs it in the sandbox to the first of its breakpoints; with none it waits at its entry. attach joins a running JVM. detach, or ${idleSeconds} s with no call, stops a launched program and frees an attached one.`,
    returns: "`targets: [{kind, name, path}]`, `addresses` and `sessions`; or the fields of `debug_step`",
    needs: "builder",
    hints,
    input,
    async run(request, context) {
      const sessions = context.service("debugSessions");
      const { call } = context;
      if (request.action === "list") return list(sessions, request.path ?? ".", context);
      if (request.action === "detach") {
        const session = sessions.find(call.caller, request.sessionId);
        await session.end("detached");
        return session.exclusive(call, () => describeState(session, context));
      }
      const session = await open(sessions, request, context);
      const awaited: DebugState[] = request.action === "launch" ? ["paused", "ended"] : ["running", "paused", "ended"];
      await session.waitFor(awaited, waitSeconds, call.signal);
      // A caller who cancels never learns the session's id.
      if (call.signal.aborted) await session.end("detached");
      return session.exclusive(call, () => describeState(session, context));
    },
  });
}
