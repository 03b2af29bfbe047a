import { SECOND } from "../../base/clock.js";
import { BatonError } from "../../base/errors.js";
import { exists } from "../../base/host-files.js";
import { systemCode } from "../../base/system-errors.js";
import { localOrigin } from "../../server/http/address.js";
import { openLocated } from "../open.js";
import { locate, type Location } from "../projects/locate.js";
import type { Settings } from "../settings/settings.js";
import { StoreLost } from "../state/inspect.js";
import { stateFolderOf } from "../state/location.js";
import type { Core } from "../wiring/core.js";
import { openServer, type Server } from "../wiring/server.js";
import { checkAddresses } from "./addresses.js";
import { checkFeatures } from "./features.js";
import { type DoctorFinding, fail, failure, note, ok } from "./finding.js";
import { checkNotifications } from "./notifications.js";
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
  return [
    read,
    ...(await checkPrograms(settings)),
    ...(await examineProjects(settings)),
    ...(await checkNotifications(settings)),
  ];
}

/** All those of the server, each under its name if there are several. */
async function examineProjects(settings: Settings): Promise<DoctorFinding[]> {
  let location: Location;
  try {
    location = locate(settings);
  } catch (error) {
    const isDefault = settings.provenance.WORKSPACE_ROOT?.origin === "default";
    const isUnused = isDefault && error instanceof BatonError && error.code === "NOT_FOUND";
    if (!isUnused) return [cannotOpen(error)];
    return [(await serverWithoutState(settings)) ?? note("Workspace", error.message, error.suggestion)];
  }
  const findings: DoctorFinding[] = [];
  for (const project of location.projects) {
    const own = await examineProject({ ...settings, logLevel: "silent" }, { ...location, project });
    const prefix = location.projects.length > 1 ? `${project.name}: ` : "";
    findings.push(...own.map((finding) => ({ ...finding, subject: prefix + finding.subject })));
  }
  return findings;
}

async function examineProject(settings: Settings, location: Location): Promise<DoctorFinding[]> {
  const { root, isFirst } = location.project;
  // Opening would make a new state folder, in the way of the one that has to be moved back.
  const stranded =
    !isFirst || (await exists(stateFolderOf(settings, root))) ? undefined : await serverWithoutState(settings);
  if (stranded !== undefined) return [stranded];
  return openLocated(settings, location).then(
    (core) => examineOpened(core, location),
    async (error: unknown) => {
      const cause = error instanceof BatonError ? error.cause : error;
      const isFromSqlite = cause !== undefined && systemCode(cause) === undefined;
      return [isFromSqlite ? await explainClosedStore(stateFolderOf(settings, root), cause) : cannotOpen(error)];
    },
  );
}

/** Where there is no state folder, a server on the configured port may be one that has lost it. */
async function serverWithoutState({ host, port }: Settings): Promise<DoctorFinding | undefined> {
  if (port === 0) return undefined;
  const origin = localOrigin(host, port);
  const health = await fetch(`${origin}/health`, { signal: AbortSignal.timeout(10 * SECOND) }).catch(() => undefined);
  if (health?.status !== 503) return undefined;
  const fix = "Move it back. Or stop Baton, restore a backup if there is one, and start it again.";
  return fail("State folder", `It is not there, and the server at ${origin} refuses all calls.`, fix);
}

function cannotOpen(error: unknown): DoctorFinding {
  return failure(error instanceof StoreLost ? "Store" : "Workspace", error, NAME_IT);
}

async function examineOpened(core: Core, location: Location): Promise<DoctorFinding[]> {
  const findings: DoctorFinding[] = [];
  let baton: Server | undefined;
  let isHandedOver = false;
  try {
    findings.push(...(await checkStorage(core)), ...(location.project.isFirst ? await checkAddresses(core) : []));
    // Opening the tools may complete an interrupted change, which nobody wants from a damaged journal.
    if (findings.some(({ subject, status }) => subject === "Store" && status === "fail")) return findings;
    isHandedOver = true;
    baton = await openServer(core, location);
    findings.push(...(await checkFeatures(baton)));
  } catch (error) {
    findings.push(failure("Start-up", error, "Start Baton with LOG_LEVEL=debug to see more."));
  } finally {
    await (isHandedOver ? baton?.close() : core.store.close());
  }
  return findings;
}
