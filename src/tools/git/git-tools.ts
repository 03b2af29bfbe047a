import type { Tool } from "../tool.js";
import { gitBranch } from "./git-branch.js";
import { gitCommit } from "./git-commit.js";
import { gitDiff } from "./git-diff.js";
import { gitLog } from "./git-log.js";
import { gitStatus } from "./git-status.js";
import { gitSync } from "./git-sync.js";

export const GIT_TOOLS: readonly Tool[] = [gitStatus, gitDiff, gitCommit, gitLog, gitBranch];
export const SYNC_TOOLS: readonly Tool[] = [gitSync];
