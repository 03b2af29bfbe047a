import { setImmediate } from "node:timers/promises";
import type { Call, Caller } from "../../base/caller.js";
import { SECOND } from "../../base/clock.js";
import { BatonError, shuttingDown } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { requestKeyOf } from "../../files/changes/journal/requests.js";
import { routeOf } from "../../project/isolation/routing.js";
import type { Project } from "../../project/project.js";
import { isRecordFile } from "../../project/record/record-files.js";
import { beyondRun } from "../../project/runs/rights.js";
import type { WorkingCopy } from "../../project/working-copy.js";
import type { Reply, Tool, ToolContext } from "../tool.js";
import type { CatalogueEntry } from "./catalogue.js";
import { type Cancellation, type StopCall, withDeadline } from "./deadline.js";
import { namedPaths } from "./named-paths.js";

/** Where a call comes from. The `agent` argument, when there is one, replaces the caller's label. */
export interface CallSource {
  readonly caller: Caller;
  readonly signal?: AbortSignal | Cancellation;
  readonly progress?: (message: string) => void;
  /** For the owner's commands, which have no label and never mean a task's worktree. */
  readonly inOwnFolder?: boolean;
}

const RECORD_IS_ELSEWHERE = "The handoff files are not in your worktree. Read them in a call of their own.";

/** The pipeline's middle step: runs an authorised call in the working copy that it means, within its deadline. */
export class ToolRunner {
  private readonly inFlight = new Map<Promise<unknown>, StopCall>();

  /** @param invoke Sends a call that one tool makes of another through the whole pipeline. */
  constructor(private readonly invoke: (name: string, args: unknown, source: CallSource) => Promise<Reply>) {}

  run(
    { tool, toolset }: CatalogueEntry,
    args: Record<string, unknown>,
    project: Project,
    source: CallSource,
  ): Promise<Reply> {
    const { caller, progress = () => {} } = source;
    const { readOnly } = tool.hints;
    const { mounts } = project.workingCopy.workspace;
    // A call that names a task acts wherever that task is, and not where its caller works.
    const isAboutProject = source.inOwnFolder || toolset?.name === "handoff" || Boolean(args.taskId);
    const { run } = caller.principal;
    if (run && isAboutProject && toolset?.name === "files" && !readOnly) throw beyondRun(run, "take a task out");
    const route = isAboutProject ? {} : routeOf(project, caller, !readOnly);
    // A worktree leaves out the four files, so a read of one gets the only copy.
    const paths = route.taskId && readOnly ? namedPaths(args) : [];
    const ofRecord = paths.filter((path) => isRecordFile(mounts, path.replace(/^\.\//, "")));
    const readsRecord = paths.length > 0 && ofRecord.length === paths.length;
    const note = route.note ?? (ofRecord.length > 0 && !readsRecord ? RECORD_IS_ELSEWHERE : undefined);

    return withDeadline(source, readOnly, (signal, stop) => {
      const call: Call = { caller, tool: tool.name, signal, requestKey: requestKeyOf(caller, tool.name, args) };
      const runIn = async (workingCopy: WorkingCopy): Promise<Reply> => {
        const { workspace, presence, reader, search, changes, edits, git, execution } = workingCopy;
        const reply = await runIfPresent(tool, args, {
          workspace: workspace.as(caller.principal),
          presence,
          reader,
          search,
          changes,
          edits,
          git,
          project,
          workingCopy,
          call,
          service: (name) => execution[name] ?? notOffered(tool.name),
          progress,
          callTool: (name, inner) => this.invoke(name, inner, { caller, signal, progress }),
        });
        return note === undefined ? reply : { ...reply, notes: [...(reply.notes ?? []), note] };
      };
      const running =
        route.taskId === undefined || readsRecord
          ? runIn(project.workingCopy)
          : project.worktrees.use(route.taskId, signal, runIn);
      const settled = (): boolean => this.inFlight.delete(running);
      this.inFlight.set(running, stop);
      running.then(settled, settled);
      return running;
    });
  }

  async drain(): Promise<void> {
    const reason = shuttingDown();
    const timer = setInterval(() => this.inFlight.forEach((stop) => stop(reason)), LIMITS.shutdownSeconds * SECOND);
    do {
      await Promise.allSettled(this.inFlight.keys());
      await setImmediate();
    } while (this.inFlight.size > 0);
    clearInterval(timer);
  }
}

/** Runs a tool unless its folders are away or it is paused. A folder that goes away meanwhile is named as the cause. */
async function runIfPresent(tool: Tool, args: Record<string, unknown>, context: ToolContext): Promise<Reply> {
  const { project, workingCopy, call } = context;
  if (workingCopy !== project.workingCopy) project.store.checkPresent();
  await workingCopy.presence.check();
  if (!tool.hints.readOnly && !tool.runsWhilePaused) project.pause.check(call.caller);
  try {
    return await tool.run(args, context);
  } catch (error) {
    // The error of a failed write says what became of the change, which the caller must not miss.
    if (!(error instanceof BatonError && error.code === "IO_FAILED")) await workingCopy.presence.check();
    throw error;
  }
}

function notOffered(tool: string): never {
  throw new BatonError("UNAVAILABLE", `${tool} is not switched on for this folder.`, "Use one that is.");
}
