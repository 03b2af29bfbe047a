import type { Tool } from "../tool.js";

export const EDITING_TOOLS: readonly Tool[] = [];
