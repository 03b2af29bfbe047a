import * as z from "zod";
import { fitting } from "../../base/budget.js";
import { LIMITS } from "../../base/limits.js";
import { count, listSome, showName } from "../../base/wording.js";
import { type ActiveBreakpoint, checkBreakpoint, locationOf } from "../../execution/debug/breakpoints.js";
import type { Binding } from "../../execution/debug/debugger.js";
import type { DebugSession } from "../../execution/debug/session.js";
import { flag } from "../arguments.js";
import { defineTool, type Hints, type Reply, type Tool } from "../tool.js";
import { breakpoints, sessionId } from "./arguments.js";

const MEANINGS: Partial<Record<Binding, string>> = {
  pending: "pending: its class is not loaded yet. It is set when that happens.",
  noCode:
    "noCode: the loaded classes have no code on that line. Move it to a statement, unless it is in a nested class.",
};

function nameOf(one: ActiveBreakpoint): string {
  return `${one.id} ${locationOf(one)}${one.condition ? ` if ${showName(one.condition)}` : ""}`;
}

async function describeBreakpoints(session: DebugSession, before: readonly ActiveBreakpoint[]): Promise<Reply> {
  const bindings = await session.demandLive().bindings();
  const all = session.breakpoints.all().map((one) => ({ ...one, state: bindings.get(one.id) ?? "pending" }));
  const shown = fitting(all);
  const lines = shown.map((one) => `${nameOf(one)}: ${one.state}, ${count(one.hits, "hit")}`);
  const removed = before.filter((old) => !all.some(({ id }) => id === old.id)).map(nameOf);
  const truncated = shown.length < all.length;
  return {
    data: { sessionId: session.id, breakpoints: shown, ...(truncated && { truncated }) },
    text: lines.join("\n") || "There are no breakpoints.",
    notes: [
      ...(removed.length > 0 ? [`Removed ${listSome(removed, 20)}.`] : []),
      ...new Set(shown.flatMap(({ state }) => MEANINGS[state] ?? [])),
      ...(truncated ? [`The last ${all.length - shown.length} do not fit. Remove some to see them.`] : []),
    ],
  };
}

export function debugBreakpoints(hints: Hints): Tool {
  return defineTool({
    name: "debug_breakpoints",
    title: "Set breakpoints",
    description:
      "Adds and removes breakpoints, on lines or exceptions, in a running or paused program, and lists them all. One that is added replaces any at the same place.",
    returns: "`breakpoints: [{id, path, line, exception, condition, state, hits}]`",
    needs: "builder",
    hints,
    input: z.object({
      add: breakpoints,
      remove: z.array(z.string().max(20)).max(LIMITS.debugBreakpoints).default([]).describe("Their ids."),
      clear: flag.describe("Removes all that were there."),
      sessionId,
    }),
    async run(args, { call, workspace, service }) {
      const session = service("debugSessions").find(call.caller, args.sessionId);
      const add = await Promise.all(args.add.map((one) => checkBreakpoint(workspace, one)));
      return session.exclusive(call, async () => {
        const before = session.breakpoints.all();
        const remove = args.clear ? before.map(({ id }) => id) : args.remove;
        await session.breakpoints.change(session.demandLive(), add, remove);
        return describeBreakpoints(session, before);
      });
    },
  });
}
