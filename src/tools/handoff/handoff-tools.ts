import type { Tool } from "../tool.js";

export const HANDOFF_TOOLS: readonly Tool[] = [];
