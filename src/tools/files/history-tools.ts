import type { Tool } from "../tool.js";
import { history } from "./history.js";
import { undo } from "./undo.js";

export const HISTORY_TOOLS: readonly Tool[] = [history, undo];
