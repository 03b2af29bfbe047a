import * as z from "zod";
import { SECOND } from "../../base/clock.js";
import { invalid } from "../../base/errors.js";
import { labelOf } from "../../base/project-rights.js";
import { count, formatBytes } from "../../base/wording.js";
import { describeEarlierNames } from "../../files/changes/history/earlier-names.js";
import { claimedError } from "../../project/claims/enforcement.js";
import { claimTask } from "../../project/operations/claim-task.js";
import { versionsOf } from "../../project/seen.js";
import { pathArgument } from "../../tools/arguments.js";
import { CatalogueEntry } from "../../tools/calls/catalogue.js";
import { OVERWRITES, type Tool } from "../../tools/tool.js";
import { accessActions } from "./access.js";
import type { Actions } from "./api.js";
import { boardActions } from "./board/actions.js";
import { commitActions } from "./commit-undos.js";
import { connectActions } from "./connect.js";
import { action, CONTROLS_ACCESS } from "./handlers.js";
import type { DashboardParts } from "./parts.js";
import { undoActions } from "./undo.js";

const LOCK_WAIT_MS = 2 * SECOND;

export const pauseAction = action(
  "pause",
  CONTROLS_ACCESS,
  z.object({ paused: z.boolean() }),
  async ({ paused }, { project }) => {
    const { pause, store, clock } = project;
    await (paused ? pause.begin(clock.now()) : pause.end());
    if (!paused) return { data: { paused }, text: "The workspace is open for writing." };
    // A write that holds the lock may finish, so the answer waits for it.
    const notes = await store.lock
      .hold(async () => [], AbortSignal.timeout(LOCK_WAIT_MS))
      .catch(() => ["A write that had already begun is still finishing."]);
    return { data: { paused }, text: "The workspace is paused.", notes };
  },
);

/** Frees a claim that stood in an action's way, if the holder that the refusal named still has it. */
const freeClaimAction = action(
  "free_claim",
  OVERWRITES,
  z.object({ taskId: z.string(), holder: z.string() }),
  async ({ taskId, holder }, { project, call }) => {
    const board = await project.board();
    const { id } = board.demand(taskId);
    const claim = board.liveClaimOn(id);
    if (claim && claim.agent !== holder) throw claimedError("Another agent has taken", claim, call.caller);
    if (claim)
      await claimTask(project, call, { taskId: id, release: true, takeOver: true, seen: versionsOf(board, [id]) });
    return { data: {}, text: `${id} is free.` };
  },
);

/** `asOf` is the `position` of the list in which the owner saw the path. */
const purgeAction = ({ audit, pipeline }: DashboardParts): Tool =>
  action(
    "purge",
    OVERWRITES,
    z.object({ path: pathArgument, asOf: z.int().optional() }),
    async ({ path, asOf }, context) => {
      const name = context.workspace.normalize(path);
      if (name === ".") {
        throw invalid("Name a file or folder to purge.", "For all, run `baton history purge`.");
      }
      const freed = await context.changes.purge({ path: name, asOf }, context.call.signal);
      const { entry, principal } = pipeline.router.choose(context.call.caller.principal, undefined);
      const project = labelOf(entry);
      audit.noteEvent({ event: "history_purged", project, path: name, changes: freed.changes, by: principal.name });
      const text = `Purged ${count(freed.changes, "change")} and freed ${formatBytes(freed.bytes)}.`;
      return { data: freed, text, notes: describeEarlierNames(freed.earlierNames) };
    },
  );

/** Everything that the dashboard does. It has entries of its own, so it works whichever tools the agents are offered. */
export function actionsOf(parts: DashboardParts): ReadonlyMap<string, CatalogueEntry> {
  const tools: Record<keyof Actions, Tool> = {
    ...boardActions,
    ...undoActions,
    ...commitActions,
    ...accessActions(parts),
    ...connectActions(parts),
    free_claim: freeClaimAction,
    pause: pauseAction,
    purge: purgeAction(parts),
  };
  return new Map(Object.entries(tools).map(([name, tool]) => [name, new CatalogueEntry(tool)]));
}

/** Notes on what a tool's reply left out. The page shows no such reply. */
const ABOUT_REPLY = /^(The diff is cut|For the diff,|Only \d+ of )/;
/** The advice to call a tool with which some notes of files and git end. */
const ADVICE = / (To get that work back, call undo with .*|read_file has the rest|git_branch can create one)\.$/;

/** A reply's notes without what only an agent can act on. */
export function forPerson(notes: readonly string[]): string[] {
  return notes.filter((note) => !ABOUT_REPLY.test(note)).map((note) => note.replace(ADVICE, ""));
}
