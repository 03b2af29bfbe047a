import type { Tool } from "../tool.js";
import { applyPatch } from "./apply-patch.js";
import { deleteFile } from "./delete-file.js";
import { editFiles } from "./edit-files.js";
import { moveFile } from "./move-file.js";
import { strReplace } from "./str-replace.js";
import { writeFile } from "./write-file.js";

export const EDITING_TOOLS: readonly Tool[] = [writeFile, strReplace, editFiles, applyPatch, moveFile, deleteFile];
