import { Audit } from "../../server/audit/audit.js";
import { EDITING_TOOLS } from "../../tools/toolsets.js";
import type { ServerCore } from "./core.js";

export interface AuditedCore extends ServerCore {
  /** Every call of every process on this state folder: `recent` lists them, and `figures` sums them up. */
  readonly audit: Audit;
}

export function wireAudit(core: ServerCore): Audit {
  return new Audit({ ...core, editTools: new Set(EDITING_TOOLS.map(({ name }) => name)) });
}
