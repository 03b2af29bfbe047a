import * as z from "zod";
import { count, listSome, showName } from "../../base/wording.js";
import type { SwapResult } from "../../execution/debug/debugger.js";
import { pathList } from "../arguments.js";
import { defineTool, type Hints, type Reply, type Tool } from "../tool.js";
import { sessionId } from "./arguments.js";
import { describeState } from "./describe-state.js";

const NAMES_SHOWN = 30;

const some = (names: readonly string[]): string => listSome(names.map(showName), NAMES_SHOWN);

function describeSwap(result: SwapResult, isLaunched: boolean): Required<Omit<Reply, "images">> {
  const { paths, swapped, notLoaded, restarted, threadsInOldCode } = result;
  const later = isLaunched
    ? "They will load with the new code"
    : "They keep their old code, so swap again once they are";
  return {
    data: {
      paths: paths.slice(0, NAMES_SHOWN),
      swapped: swapped.slice(0, NAMES_SHOWN),
      swappedCount: swapped.length,
      restarted: restarted !== undefined,
    },
    text: `Compiled ${some(paths)}, and swapped ${count(swapped.length, "class", "classes")}${swapped.length > 0 ? `: ${some(swapped)}` : ""}.`,
    notes: [
      ...(notLoaded.length > 0 ? [`These classes are not loaded yet: ${some(notLoaded)}. ${later}.`] : []),
      ...(restarted
        ? [`The thread is back in ${restarted}, before the call. What that call had done is not undone.`]
        : []),
      ...(threadsInOldCode.length > 0
        ? [`Calls under way keep the old code until they return, in these threads: ${some(threadsInOldCode)}.`]
        : []),
    ],
  };
}

export function debugSwap(hints: Hints): Tool {
  return defineTool({
    name: "debug_swap",
    title: "Hot swap edited code",
    description:
      "Compiles edited sources and swaps their classes into the debugged program, all or none. Only the bodies of methods may differ. Breakpoints keep their line numbers.",
    returns: "`paths`, `swapped`, `swappedCount`, `restarted`, and the fields of `debug_step`",
    needs: "builder",
    hints,
    input: z.object({
      paths: pathList.max(500).optional().describe("By default all that changed since the launch."),
      restart: z.boolean().default(true).describe("If paused inside a changed method, go back to before its call."),
      sessionId,
    }),
    async run(args, context) {
      const { call, workspace } = context;
      const session = context.service("debugSessions").find(call.caller, args.sessionId);
      const paths = args.paths && (await Promise.all(args.paths.map((path) => workspace.resolve(path, "read"))));
      return session.exclusive(call, async () => {
        const swap = describeSwap(await session.demandLive().swap(call, paths, args.restart), session.spec.isLaunched);
        const { data, text, notes = [] } = await describeState(session, context);
        return { data: { ...swap.data, ...data }, text: `${swap.text}\n${text}`, notes: [...swap.notes, ...notes] };
      });
    },
  });
}
