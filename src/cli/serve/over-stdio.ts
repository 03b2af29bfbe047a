import { untilAborted } from "../../base/waiting.js";
import { realLocationOf } from "../../files/workspace/locate.js";
import { LineTransport } from "../../server/mcp/line-transport.js";
import { connectStdio } from "../../server/mcp/stdio.js";
import type { Notifier } from "../../server/notify/notifier.js";
import { gitWarnings } from "../doctor/git.js";
import { openToServe } from "../open.js";
import { knownStates } from "../projects/known-states.js";
import { type Location, locationOf } from "../projects/locate.js";
import { settingsFor } from "../projects/settings.js";
import type { Settings } from "../settings/settings.js";
import { remark } from "../terminal.js";
import { startNotifier } from "../wiring/notifier.js";
import type { Server } from "../wiring/server.js";
import { keepProjectCheck, projectCheckWarnings } from "./project-check.js";

/** Serves the program that started Baton, as the owner, until that program leaves or the signal aborts. */
export async function serveOverStdio(settings: Settings, signal: AbortSignal): Promise<void> {
  let notifier: Notifier | undefined;
  const open = async (root = settings.root): Promise<Server> => {
    const location = locationOf(await realLocationOf(root), knownStates(settings));
    const baton = await openToServe(settingsBeside({ ...settings, root }, location), location);
    keepProjectCheck(baton);
    const { workspace, warnings } = baton.project.workingCopy;
    warn([...warnings, ...projectCheckWarnings(baton)]);
    // The client's first call does not wait for this.
    gitWarnings(settings, workspace, location.projects).then(warn, (err: unknown) =>
      baton.log.warn({ err }, "git was not checked"),
    );
    notifier = await startNotifier(baton);
    return baton;
  };
  const hasFolder = settings.provenance.WORKSPACE_ROOT?.origin !== "default";
  const connection = connectStdio(new LineTransport(process.stdin, process.stdout), {
    hasHandoff: settings.toolsets.includes("handoff"),
    context: hasFolder ? await open() : undefined,
    open,
    onError: (error) => remark(`baton: ${error.message}`),
  });

  await Promise.race([connection.left, untilAborted(signal)]);
  const baton = await connection.opened();
  await baton?.project.longPolls.close();
  await baton?.pipeline.drain();
  await connection.close();
  await notifier?.close();
  await baton?.close();
}

/** A further project has the settings that its server gives it, unless this start has its own. */
function settingsBeside(given: Settings, { project }: Location): Settings {
  const listed = settingsFor(given, { ...project, sharesWritable: true });
  const hasConfig = given.fileOptions.includes("--config");
  const { mounts, dropsCheck, provenance } = given;
  // PROJECT_CHECK in a shared environment is the first project's, and would replace this one's for good.
  const projectCheck = provenance.PROJECT_CHECK?.origin === "flag" ? given.projectCheck : listed.projectCheck;
  return { ...listed, mounts, projectCheck, dropsCheck, config: hasConfig ? given.config : listed.config };
}

function warn(warnings: readonly string[]): void {
  for (const warning of warnings) remark(`Warning: ${warning}`);
}
