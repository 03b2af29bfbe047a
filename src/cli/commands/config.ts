import { realpathSync } from "node:fs";
import type { Command } from "commander";
import { BatonError } from "../../base/errors.js";
import { locate } from "../projects/locate.js";
import { settingsOf } from "../open.js";
import { SETTINGS, type Settings } from "../settings/settings.js";
import { stateFolderOf } from "../state/location.js";
import { columns, print } from "../terminal.js";

const HIDDEN = "(hidden)";
const SECRET_KEY = /secret|token|password|credential|api.?key/i;
/** Commands and free-form options are the operator's own text, and may hold a credential anywhere. */
const FREE_FORM_KEY = /^(command|args|settings|initializationOptions)$/;

export function addConfig(program: Command): void {
  const config = program
    .command("config")
    .description("show each setting and where it came from, with secrets hidden")
    .option("--json", "print them as JSON, each with its explanation")
    .action(({ json }: { json?: boolean }) => {
      const settings = settingsOf(config);
      const folders = foldersOf(settings);
      const provenance = provenanceOf(settings, folders?.workspace);
      const variables = Object.values(SETTINGS).map(({ variable, about, secret }) => {
        const { origin = "default", text } = provenance[variable] ?? {};
        return { variable, value: text === undefined ? null : secret ? HIDDEN : text, origin, about };
      });
      const { settingsFiles: files } = settings;
      const fromFile = config.optsWithGlobals().config === undefined ? undefined : withoutSecrets(settings.config);
      if (json) return print(JSON.stringify({ ...folders, files, variables, config: fromFile }, undefined, 2));

      const places = [
        ...(folders
          ? [
              ["Workspace", folders.workspace],
              ["State folder", folders.stateFolder],
            ]
          : []),
        ["Settings files", files.join(", ") || "none"],
      ];
      const rows = variables.map(({ variable, origin, value }) => [variable, origin, value ?? ""]);
      print(`${columns(places)}\n\n${columns([["SETTING", "FROM", "VALUE"], ...rows])}`);
      if (fromFile) print(`\nThe configuration file, with its defaults:\n${JSON.stringify(fromFile, undefined, 2)}`);
    });
}

/** Settings are worth seeing also before any workspace has been served. */
function foldersOf(settings: Settings): { workspace: string; stateFolder: string } | undefined {
  try {
    const workspace = realpathSync.native(locate(settings).project.root);
    return { workspace, stateFolder: stateFolderOf(settings, workspace) };
  } catch (error) {
    if (error instanceof BatonError) return undefined;
    throw error;
  }
}

/** With no workspace named, a command acts on one that was served before, and not on the default. */
function provenanceOf(
  { provenance }: Settings,
  workspace: string | undefined,
): Partial<Record<string, { origin: string; text?: string }>> {
  if (workspace === undefined || provenance.WORKSPACE_ROOT?.origin !== "default") return provenance;
  return { ...provenance, WORKSPACE_ROOT: { origin: "served before", text: workspace } };
}

function withoutSecrets(config: object): object {
  const hide = (key: string, value: unknown): unknown =>
    value !== undefined && (SECRET_KEY.test(key) || FREE_FORM_KEY.test(key)) ? HIDDEN : value;
  return JSON.parse(JSON.stringify(config, hide)) as object;
}
