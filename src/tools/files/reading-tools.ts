import type { Tool } from "../tool.js";
import { fileInfo } from "./file-info.js";
import { listFiles } from "./list-files.js";
import { readFile } from "./read-file.js";
import { readFiles } from "./read-files.js";
import { searchFiles } from "./search-files.js";

export const READING_TOOLS: readonly Tool[] = [listFiles, readFile, readFiles, searchFiles, fileInfo];
