import { Audit } from "../../server/audit/audit.js";
import { EDITING_TOOLS } from "../../tools/files/editing-tools.js";
import type { Core } from "./core.js";

export interface AuditedCore extends Core {
  readonly audit: Audit;
}

export function wireAudit(core: Core): Audit {
  return new Audit({ ...core, editTools: new Set(EDITING_TOOLS.map(({ name }) => name)) });
}
