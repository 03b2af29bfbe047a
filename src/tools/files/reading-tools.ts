import type { Tool } from "../tool.js";
import { listFiles } from "./list-files.js";
import { searchFiles } from "./search-files.js";

export const READING_TOOLS: readonly Tool[] = [listFiles, searchFiles];
