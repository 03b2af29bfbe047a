import * as z from "zod";
import { SECOND } from "../../base/clock.js";
import { BatonError, invalid } from "../../base/errors.js";
import { count, formatBytes, showName } from "../../base/wording.js";
import { describeEarlierNames } from "../../files/changes/history/earlier-names.js";
import { claimedError } from "../../project/claims/enforcement.js";
import { claimTask } from "../../project/operations/claim-task.js";
import { versionsOf } from "../../project/seen.js";
import { pathArgument } from "../../tools/arguments.js";
import { CatalogueEntry } from "../../tools/calls/catalogue.js";
import { OVERWRITES, type Reply, type Tool } from "../../tools/tool.js";
import type { Actions } from "./api.js";
import { boardActions } from "./board/actions.js";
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
const purgeAction = ({ audit }: DashboardParts): Tool =>
  action(
    "purge",
    OVERWRITES,
    z.object({ path: pathArgument, asOf: z.int().optional() }),
    async ({ path, asOf }, context) => {
      const name = context.workspace.normalize(path);
      if (name === ".") {
        throw invalid("Name a file or folder to purge.", "For all, run `baton history purge`.");
      }
      const freed = await context.changes.purge({ path: name, asOf });
      const by = context.call.caller.principal.name;
      audit.noteEvent({ event: "history_purged", path: name, changes: freed.changes, by });
      const text = `Purged ${count(freed.changes, "change")} and freed ${formatBytes(freed.bytes)}.`;
      return { data: freed, text, notes: describeEarlierNames(freed.earlierNames) };
    },
  );

/** Everything that the dashboard does. It has entries of its own, so it works whichever tools the agents are offered. */
export function actionsOf(parts: DashboardParts): ReadonlyMap<string, CatalogueEntry> {
  const { credentials, sessions, signIns, store, audit } = parts;
  const byId = z.object({ id: z.string() });
  /** `created` tells the credential that the owner saw from a later one of its name. */
  const byName = z.object({ name: z.string(), created: z.number().optional() });
  const ended = async (amount: number, what: string): Promise<Reply> => {
    if (amount === 0) throw new BatonError("NOT_FOUND", `There is no ${what}.`, "It may have ended already.");
    await store.flush();
    return { data: { ended: amount }, text: `Ended ${amount}.` };
  };
  const tools: Record<keyof Actions, Tool> = {
    ...boardActions,
    ...undoActions,
    ...connectActions(parts),
    free_claim: freeClaimAction,
    pause: pauseAction,
    purge: purgeAction(parts),
    revoke: action("revoke", CONTROLS_ACCESS, byName, ({ name, created }, { call }) => {
      const present = credentials.list().filter((each) => each.name === name);
      if (created !== undefined && present.length > 0 && !present.some((each) => each.created === created))
        throw new BatonError("CONFLICT", `${name} has a new credential by now, so nothing was revoked.`, "Look again.");
      const amount = credentials.revoke(name);
      if (amount > 0) audit.noteEvent({ event: "revoked", name, ended: amount, by: call.caller.principal.name });
      return ended(amount, `token or grant named ${showName(name.slice(0, 100))}`);
    }),
    end_session: action("end_session", CONTROLS_ACCESS, byId, ({ id }) =>
      ended(Number(sessions.end(id)), "such session"),
    ),
    sign_out: action("sign_out", CONTROLS_ACCESS, byId, ({ id }) => ended(Number(signIns.end(id)), "such sign-in")),
  };
  return new Map(Object.entries(tools).map(([name, tool]) => [name, new CatalogueEntry(tool)]));
}
