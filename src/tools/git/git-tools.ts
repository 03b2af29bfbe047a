import type { Tool } from "../tool.js";

export const GIT_TOOLS: readonly Tool[] = [];
export const SYNC_TOOLS: readonly Tool[] = [];
