import { showName } from "../../base/wording.js";
import type { Guard, PlannedFile } from "../../files/changes/changes.js";
import { ARTIFACT_FILES } from "../artifacts/record-files.js";
import type { Project } from "../project.js";
import { isHolder } from "./claim-table.js";
import { covers, overlap } from "./overlap.js";
import { passClaim } from "./rules.js";

function reaches({ path, kind, action }: PlannedFile, files: readonly string[]): boolean {
  if (ARTIFACT_FILES.includes(path)) return false;
  return covers(files, path) || (kind === "folder" && action === "deleted" && overlap([`${path}/**`], files));
}

/** Keeps others from writing to the files of a live claim. With no such claim it costs one query. */
export function claimGuard(project: Project): Guard {
  return async ({ call: { caller }, files }) => {
    if (project.claims.live().every((claim) => isHolder(claim, caller))) return undefined;
    const board = await project.board();
    return board.liveClaims.flatMap((claim) => {
      const file = files.find((planned) => reaches(planned, board.filesOf(claim)));
      return file === undefined ? [] : passClaim(`${showName(file.path)} belongs to`, claim, caller);
    });
  };
}
