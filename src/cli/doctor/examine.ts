import { realpath } from "node:fs/promises";
import { BatonError } from "../../base/errors.js";
import { systemCode } from "../../base/system-errors.js";
import { chooseRoot } from "../known-workspaces.js";
import type { Settings } from "../settings/settings.js";
import { type Core, openCore, stateFolderOf } from "../wiring/core.js";
import { openServer, type Server } from "../wiring/server.js";
import { checkAddresses } from "./addresses.js";
import { checkFeatures } from "./features.js";
import { type DoctorFinding, failure, note, ok } from "./finding.js";
import { checkPrograms } from "./programs.js";
import { checkStorage, explainClosedStore } from "./storage.js";

const NAME_IT = "Name the workspace with --root.";

/** Goes as far as it can: a failure ends only the checks that rest on what failed. */
export async function examine(readSettings: () => Settings): Promise<DoctorFinding[]> {
  let settings: Settings;
  try {
    settings = readSettings();
  } catch (error) {
    return [failure("Settings", error, "See docs/settings.md.")];
  }
  const read = ok("Settings", ["the environment", ...settings.settingsFiles].join(", "));
  return [read, ...(await checkPrograms(settings)), ...(await examineWorkspace(settings))];
}

async function examineWorkspace(settings: Settings): Promise<DoctorFinding[]> {
  let root: string;
  try {
    root = await realpath(chooseRoot(settings));
  } catch (error) {
    const isDefault = settings.provenance.WORKSPACE_ROOT?.origin === "default";
    const isUnused = isDefault && error instanceof BatonError && error.code === "NOT_FOUND";
    return [isUnused ? note("Workspace", error.message, error.suggestion) : failure("Workspace", error, NAME_IT)];
  }
  return openCore({ ...settings, root, logLevel: "silent" }).then(examineOpened, async (error: unknown) => {
    const cause = error instanceof BatonError ? error.cause : error;
    const isFromSqlite = cause !== undefined && systemCode(cause) === undefined;
    return [
      isFromSqlite
        ? await explainClosedStore(stateFolderOf(settings, root), cause)
        : failure("Workspace", error, NAME_IT),
    ];
  });
}

async function examineOpened(core: Core): Promise<DoctorFinding[]> {
  const findings: DoctorFinding[] = [];
  let baton: Server | undefined;
  let isHandedOver = false;
  try {
    findings.push(...(await checkStorage(core)), ...(await checkAddresses(core)));
    // Opening the tools may complete an interrupted change, which nobody wants from a damaged journal.
    if (findings.some(({ subject, status }) => subject === "Store" && status === "fail")) return findings;
    isHandedOver = true;
    baton = await openServer(core);
    findings.push(...(await checkFeatures(baton)));
  } catch (error) {
    findings.push(failure("Start-up", error, "Start Baton with LOG_LEVEL=debug to see more."));
  } finally {
    await (isHandedOver ? baton?.close() : core.store.close());
  }
  return findings;
}
