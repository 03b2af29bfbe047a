import { BatonError } from "../../base/errors.js";
import { chooseRoot } from "../known-workspaces.js";
import { coreFor } from "../open.js";
import type { Settings } from "../settings/settings.js";
import { type Baton, openBaton } from "../wiring/baton.js";
import type { Core } from "../wiring/core.js";
import { checkAddresses } from "./addresses.js";
import { checkFeatures } from "./features.js";
import { failure, type Finding, note, ok } from "./finding.js";
import { checkPrograms } from "./programs.js";
import { checkStorage, RESTORE } from "./storage.js";

/** Goes as far as it can: a failure ends only the checks that rest on what failed. */
export async function examine(readSettings: () => Settings): Promise<Finding[]> {
  let settings: Settings;
  try {
    settings = readSettings();
  } catch (error) {
    return [failure("Settings", error, "See docs/settings.md.")];
  }
  const read = ok("Settings", ["the environment", ...settings.settingsFiles].join(", "));
  return [read, ...(await checkPrograms(settings)), ...(await examineWorkspace(settings))];
}

async function examineWorkspace(settings: Settings): Promise<Finding[]> {
  let core: Core;
  try {
    core = await coreFor({ ...settings, root: chooseRoot(settings), logLevel: "silent" });
  } catch (error) {
    if (!(error instanceof BatonError)) return [failure("Store", error, RESTORE)];
    const isUnused = error.code === "NOT_FOUND" && settings.provenance.WORKSPACE_ROOT?.origin === "default";
    return [isUnused ? note("Workspace", error.message, error.suggestion) : failure("Workspace", error, "")];
  }

  const findings: Finding[] = [];
  let baton: Baton | undefined;
  let isHandedOver = false;
  try {
    findings.push(...(await checkStorage(core)), ...(await checkAddresses(core)));
    // Opening the tools may complete an interrupted change, which nobody wants from a damaged journal.
    if (findings.some(({ subject, status }) => subject === "Store" && status === "fail")) return findings;
    isHandedOver = true;
    baton = await openBaton(core);
    findings.push(...(await checkFeatures(baton)));
  } catch (error) {
    findings.push(failure("Start-up", error, "Start Baton with LOG_LEVEL=debug to see more."));
  } finally {
    await (isHandedOver ? baton?.close() : core.store.close());
  }
  return findings;
}
