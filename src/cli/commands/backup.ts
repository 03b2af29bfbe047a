import type { Command } from "commander";
import { formatBytes } from "../../base/wording.js";
import { settingsOf, withServerState } from "../open.js";
import { hostPath } from "../settings/setting.js";
import { print, remark } from "../terminal.js";

const MORE_HELP = `
The copy holds history, tokens, claims and the audit, of every project, but not the projects' own files.
To restore it, stop Baton and put it in place of the state folder.`;

export function addBackup(program: Command): void {
  const backup = program
    .command("backup")
    .description("copy the state folder safely, also while the server runs")
    .argument("<folder>", "a new or empty folder outside the workspace")
    .addHelpText("after", MORE_HELP)
    .action((folder: string) =>
      withServerState(settingsOf(backup), async (core) => {
        const { backUp } = await import("../backup.js");
        const destination = hostPath(folder);
        const { bytes, leftOut } = await backUp(core, destination);
        core.audit.noteEvent({ event: "backup_made", folder: destination });
        print(
          `Copied ${core.store.folder} to ${destination} (${formatBytes(bytes)}). It holds keys, so keep it private.`,
        );
        for (const problem of leftOut) remark(`baton: ${problem}`);
        if (leftOut.length > 0) process.exitCode = 1;
      }),
    );
}
