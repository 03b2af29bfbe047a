import type { Caller } from "../../base/caller.js";
import { showName } from "../../base/wording.js";
import type { Guard, PlannedFile } from "../../changes/changes.js";
import type { HandoffSource } from "../../git/types.js";
import { serialIdIn } from "../artifacts/format.js";
import { ARTIFACT_FILES } from "../artifacts/record-files.js";
import type { Board } from "../board.js";
import type { Desk } from "../desk.js";
import { lastTouchOf } from "../uncommitted.js";
import { isHolder } from "./claim-table.js";
import { isSame } from "./labels.js";
import { covers, overlap } from "./overlap.js";
import { holdersOf, isClaimedElsewhere } from "./ownership.js";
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
  const isWorkOn = (board: Board, taskId: string): ((path: string) => boolean) => {
    const { files } = board.demand(taskId);
    const holders = holdersOf(board, taskId);
    return (path) => {
      if (ARTIFACT_FILES.includes(path)) return false;
      if (covers(files, path)) return true;
      const touch = holders.length > 0 ? lastTouchOf(desk.parts.changes, path) : undefined;
      const isTheirs = touch !== undefined && holders.some((holder) => isSame(holder, touch));
      return isTheirs && !isClaimedElsewhere(board, taskId, path);
    };
  };
  const boardIfClaimed = async (): Promise<Board | undefined> =>
    desk.claims.live().length > 0 ? desk.board() : undefined;

  return {
    artifacts: ARTIFACT_FILES,
    async claimsAgainst(caller: Caller) {
      const board = await boardIfClaimed();
      if (board === undefined) return [];
      const blocking = board.liveClaims.filter((claim) => blocks(claim, caller));
      return blocking.map(({ taskId, agent }) => ({ taskId, agent, covers: isWorkOn(board, taskId) }));
    },
    taskOf: async (caller) => (await boardIfClaimed())?.heldBy(caller)?.taskId,
    async checkpointHash(given) {
      const id = serialIdIn("CP", given);
      return (await desk.files.read()).checkpoints.content.rows.find((row) => row.id === id)?.commit;
    },
    async task(given) {
      const board = await desk.board();
      const { id } = board.demand(given);
      return { id, covers: isWorkOn(board, id) };
    },
  };
}
