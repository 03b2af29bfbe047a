import type { Tool } from "../tool.js";
import { analyzeCode } from "./analyze-code.js";
import { codeHierarchy } from "./code-hierarchy.js";
import { codeStatus } from "./code-status.js";
import { diagnostics } from "./diagnostics.js";
import { findReferences } from "./find-references.js";
import { findSymbols } from "./find-symbols.js";
import { refactor } from "./refactor.js";

export const CODE_TOOLS: readonly Tool[] = [
  findSymbols,
  findReferences,
  codeHierarchy,
  diagnostics,
  refactor,
  analyzeCode,
  codeStatus,
];
