import { applyPatch } from "./files/apply-patch.js";
import { deleteFile } from "./files/delete-file.js";
import { editFiles } from "./files/edit-files.js";
import { fileInfo } from "./files/file-info.js";
import { history } from "./files/history.js";
import { listFiles } from "./files/list-files.js";
import { moveFile } from "./files/move-file.js";
import { readFile } from "./files/read-file.js";
import { readFiles } from "./files/read-files.js";
import { searchFiles } from "./files/search-files.js";
import { strReplace } from "./files/str-replace.js";
import { undo } from "./files/undo.js";
import { writeFile } from "./files/write-file.js";
import { gitBranch } from "./git/git-branch.js";
import { gitCommit } from "./git/git-commit.js";
import { gitDiff } from "./git/git-diff.js";
import { gitLog } from "./git/git-log.js";
import { gitStatus } from "./git/git-status.js";
import { gitSync } from "./git/git-sync.js";
import { ask } from "./handoff/ask.js";
import { checkpoint } from "./handoff/checkpoint.js";
import { claimTask } from "./handoff/claim-task.js";
import { recordDecision } from "./handoff/record-decision.js";
import { resume } from "./handoff/resume.js";
import { updatePlan } from "./handoff/update-plan.js";
import { waitForHandoff } from "./handoff/wait-for-handoff.js";
import type { Tool, Toolset } from "./tool.js";

export const EDITING_TOOLS: readonly Tool[] = [writeFile, strReplace, editFiles, applyPatch, moveFile, deleteFile];
export const FILE_TOOLS: readonly Tool[] = [
  listFiles,
  readFile,
  readFiles,
  searchFiles,
  fileInfo,
  ...EDITING_TOOLS,
  history,
  undo,
];

/** The toolsets that are always loaded. The others are imported only when they are switched on. */
export const BUILT_IN_TOOLSETS: readonly Toolset[] = [
  { name: "files", tools: FILE_TOOLS },
  { name: "git", tools: [gitStatus, gitDiff, gitCommit, gitLog, gitBranch] },
  { name: "handoff", tools: [resume, updatePlan, claimTask, recordDecision, checkpoint, ask, waitForHandoff] },
  { name: "sync", tools: [gitSync] },
];
