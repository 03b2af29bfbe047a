import { count, showName } from "../base/wording.js";
import { DIFF_IS_CUT } from "../files/changes/planning/summary.js";
import type { ChangedFile, ChangeResult } from "../files/changes/types.js";

const BRIEF_DIFF_CHARACTERS = 1_000;
const DIFF_IS_LEFT_OUT = "For the diff, call history with the changeId.";

function describeFile({ path, hash, action, from }: ChangedFile): string {
  const name = from === undefined ? showName(path) : `${showName(from)} to ${showName(path)}`;
  return `${action} ${name}${hash === null ? "" : ` (hash ${hash})`}`;
}

function headline({ changeId, dryRun, fileCount }: ChangeResult<unknown>): string {
  if (dryRun) return `Dry run: nothing was written. It would change ${count(fileCount, "path")}.`;
  return changeId === null ? "Nothing changed." : `Change ${changeId}:`;
}

/** A change as a tool's reply. `extra` adds fields to its data. */
export function describeChange(
  result: ChangeResult<unknown>,
  extra: object = {},
): { data: object; text: string; notes: readonly string[] } {
  const { changeId, files, fileCount, diff, diffTruncated, notes, dryRun } = result;
  const cut = files.length < fileCount && { fileCount, truncated: true };
  return {
    data: {
      changeId,
      files,
      diff,
      ...(diffTruncated && { diffTruncated }),
      ...(dryRun && { dryRun }),
      ...cut,
      ...extra,
    },
    text: [headline(result), ...files.map(describeFile), ...(diff === "" ? [] : ["", diff.trimEnd()])].join("\n"),
    notes,
  };
}

/** For a change that brings files to a version that the caller named. Only a dry run shows a long diff. */
export function describeBriefly(result: ChangeResult<unknown>, extra?: object): ReturnType<typeof describeChange> {
  if (result.dryRun || result.diff.length <= BRIEF_DIFF_CHARACTERS) return describeChange(result, extra);
  const notes = [...result.notes.filter((note) => note !== DIFF_IS_CUT), DIFF_IS_LEFT_OUT];
  return describeChange({ ...result, diff: "", diffTruncated: true, notes }, extra);
}
