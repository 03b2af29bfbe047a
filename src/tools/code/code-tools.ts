import type { Servers } from "../../execution/code/servers/servers.js";
import type { Toolset } from "../tool.js";
import { analyzeCode } from "./analyze-code.js";
import { codeHierarchy } from "./code-hierarchy.js";
import { codeStatus } from "./code-status.js";
import { diagnostics } from "./diagnostics.js";
import { findReferences } from "./find-references.js";
import { findSymbols } from "./find-symbols.js";
import { refactor } from "./refactor.js";

export function codeToolset(servers: Servers): Toolset {
  const tools = [findSymbols, findReferences, codeHierarchy, diagnostics, refactor, analyzeCode, codeStatus];
  return { name: "code", tools: tools.map((make) => make(servers)), needsWholeWorkspace: true };
}
