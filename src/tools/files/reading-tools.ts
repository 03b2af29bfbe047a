import type { Tool } from "../tool.js";

export const READING_TOOLS: readonly Tool[] = [];
