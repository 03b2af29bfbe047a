import { isSameAgent } from "../../base/identity.js";
import { showName } from "../../base/wording.js";
import type { Guard, PlannedFile } from "../../files/changes/changes.js";
import type { Matcher } from "../../files/workspace/globs.js";
import type { HandoffSource, UncommittedFile } from "../../git/types.js";
import { serialIdIn } from "../artifacts/format.js";
import { ARTIFACT_FILES } from "../artifacts/record-files.js";
import { type Board, isOpen } from "../board.js";
import type { Desk } from "../desk.js";
import { isHolder } from "./claim-table.js";
import { covers, overlap } from "./overlap.js";
import { holdersOf, isClaimedElsewhere, workAmong } from "./ownership.js";
import { blocks, passClaim } from "./rules.js";

function reaches({ path, kind, action }: PlannedFile, files: readonly string[]): boolean {
  if (ARTIFACT_FILES.includes(path)) return false;
  return covers(files, path) || (kind === "folder" && action === "deleted" && overlap([`${path}/**`], files));
}

/** Keeps others from writing to the files of a live claim. With no such claim it costs one query. */
export function claimGuard(desk: Desk): Guard {
  return async ({ call: { caller }, files }) => {
    if (desk.claims.live().every((claim) => isHolder(claim, caller))) return undefined;
    const board = await desk.board();
    return board.liveClaims.flatMap((claim) => {
      const file = files.find((planned) => reaches(planned, board.filesOf(claim)));
      return file === undefined ? [] : passClaim(`${showName(file.path)} belongs to`, claim, caller);
    });
  };
}

export function handoffSource(desk: Desk): HandoffSource {
  /** A call with no label could be anyone's, so only what a holder signed is kept from others. */
  const belongsTo = (board: Board, taskId: string, uncommitted: readonly UncommittedFile[]): Matcher => {
    const { files } = board.demand(taskId);
    const holders = holdersOf(board, taskId);
    const signed = uncommitted.filter(({ author }) => author && holders.some((holder) => isSameAgent(holder, author)));
    const theirs = new Set(signed.map(({ path }) => path));
    return (path) =>
      !ARTIFACT_FILES.includes(path) &&
      (covers(files, path) || (theirs.has(path) && !isClaimedElsewhere(board, taskId, path)));
  };
  const boardIfClaimed = async (): Promise<Board | undefined> =>
    desk.claims.live().length > 0 ? desk.board() : undefined;

  return {
    artifacts: ARTIFACT_FILES,
    async claimsAgainst(caller, uncommitted) {
      const board = await boardIfClaimed();
      if (board === undefined) return [];
      const blocking = board.liveClaims.filter((claim) => blocks(claim, caller));
      const files = (blocking.length > 0 && (await uncommitted?.())) || [];
      return blocking.map(({ taskId, agent }) => ({ taskId, agent, covers: belongsTo(board, taskId, files) }));
    },
    taskOf: async (caller) => (await boardIfClaimed())?.heldBy(caller)?.taskId,
    mergeRecord: async (call, clash) => (await import("../operations/merge-record.js")).mergeRecord(desk, call, clash),
    async checkpointRow(given) {
      const id = serialIdIn("CP", given);
      return (await desk.files.read()).checkpoints.content.rows.find((row) => row.id === id);
    },
    async task(given) {
      const board = await desk.board();
      const task = board.demand(given);
      const { id } = task;
      // Later edits to the files of a task that a checkpoint closed are someone else's.
      const isOver = !isOpen(task) && board.lastClaimOn(id) === undefined && board.checkpointsOf(id).length > 0;
      return { id, workAmong: async (files) => (isOver ? [] : workAmong(desk, board, files, { task })) };
    },
  };
}
