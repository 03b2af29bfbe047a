import * as z from "zod";
import { fitting } from "../../base/budget.js";
import { LIMITS } from "../../base/limits.js";
import { showName } from "../../base/wording.js";
import type { ItemPage, ItemRange } from "../../execution/debug/debugger.js";
import type { DebugSession } from "../../execution/debug/session.js";
import { cursor, lowered } from "../arguments.js";
import { Pager } from "../paging.js";
import { defineTool, type Hints, type Reply, type Tool } from "../tool.js";
import { expression, sessionId, threadId } from "./arguments.js";
import { showVariable } from "./describe-state.js";
import { demandSameStop, frameIdOf, frameOf, showFrame, stackOf, topOfStack } from "./frames.js";

const input = z.object({
  view: z.enum(["variables", "stack", "threads"]).default("variables"),
  expression: expression.describe('A path such as order.items[2].name or prices["tea"]. By default all variables.'),
  frameId: z.string().max(100).optional().describe("By default the innermost frame in the workspace."),
  threadId,
  limit: z.int().min(1).default(50),
  cursor,
  sessionId,
});
type InspectArguments = z.output<typeof input>;

const POSITION = z.tuple([z.int(), z.int32().min(0)]);

interface InspectedPage extends ItemPage<{ readonly data: object; readonly line: string }> {
  readonly field: string;
  /** What stands before the items. */
  readonly head?: { readonly data: object; readonly line: string };
}

async function threads(session: DebugSession, _: InspectArguments, range: ItemRange): Promise<InspectedPage> {
  const { items, total } = await session.demandLive().threads(range);
  const shown = items.map((data) => ({ data, line: `${data.threadId} ${showName(data.name)}: ${data.state}` }));
  return { field: "threads", items: shown, total };
}

async function stack(session: DebugSession, args: InspectArguments, range: ItemRange): Promise<InspectedPage> {
  const stop = session.demandStop();
  const { items, total } = await stackOf(session, args.threadId ?? stop.threadId, range);
  return { field: "frames", items: items.map((data) => ({ data, line: showFrame(data) })), total };
}

async function variables(session: DebugSession, args: InspectArguments, range: ItemRange): Promise<InspectedPage> {
  const named = args.frameId ? frameOf(session, args.frameId) : undefined;
  const stop = session.demandStop();
  const thread = args.threadId ?? stop.threadId;
  const frame = named ?? { threadId: thread, depth: (await topOfStack(session, thread)).focus };
  const path = args.expression?.trim() || undefined;
  const { items, total, subject } = await session.demandLive().variables(frame, path, range);
  const frameId = frameIdOf(session, frame);
  return {
    field: "variables",
    head: { data: { frameId, ...subject }, line: subject ? showVariable(subject) : `In frame ${frameId}:` },
    items: items.map((data) => ({ data, line: `  ${showVariable(data)}` })),
    total,
  };
}

const VIEWS = { threads, stack, variables };

async function inspect(session: DebugSession, args: InspectArguments): Promise<Reply> {
  const query = [session.id, args.view, args.expression, args.frameId, args.threadId];
  const pager = new Pager(query, args.cursor, POSITION);
  const [stopNumber, from] = pager.start ?? [session.stopNumber, 0];
  if (args.cursor && args.view !== "threads") demandSameStop(session, stopNumber, "cursor");
  const limit = lowered("limit", args.limit, LIMITS.debugPageItems);
  const { field, head, items, total } = await VIEWS[args.view](session, args, { from, count: limit.value });
  const shown = fitting(items.map(({ data }) => data));
  const next = from + shown.length;
  const hasMore = shown.length > 0 && next < total;
  const lines = [...(head ? [head] : []), ...items.slice(0, shown.length)].map(({ line }) => line);
  const page = {
    data: { ...head?.data, [field]: shown, total },
    text: lines.join("\n") || `There are no ${field}.`,
    notes: [...limit.notes, ...(hasMore ? [`${total - next} more follow.`] : [])],
  };
  return pager.reply(page, hasMore ? [stopNumber, next] : undefined);
}

export function debugInspect(hints: Hints): Tool {
  return defineTool({
    name: "debug_inspect",
    title: "Inspect a paused program",
    description:
      "Shows a frame's variables, one value with its fields or elements, a thread's stack, or the threads. It runs none of the program's code. A frameId or cursor holds only until the program moves.",
    returns:
      "`total`, with `variables: [{name, type, value}]` and the expression's own `type` and `value`; or `frames: [{frameId, function, path, line}]`; or `threads: [{threadId, name, state}]`",
    needs: "builder",
    hints,
    input,
    async run(args, { call, service }) {
      const session = service("debugSessions").find(call.caller, args.sessionId);
      return session.exclusive(call, () => inspect(session, args));
    },
  });
}
