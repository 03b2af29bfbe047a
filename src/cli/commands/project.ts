import type { Command } from "commander";
import { lazyImport } from "../../base/lazy.js";
import type { ProjectOptions } from "../projects/manage.js";

const loadActions = lazyImport(() => import("../projects/manage.js"));

const OWN_SETTINGS = `
Each project has its own:
  --check <command>  that every finished task must pass; --no-check drops it
  --config <file>    with its scripts and hooks`;

function withOwnSettings(command: Command): Command {
  return command
    .option("--setup <command>", "as PROJECT_SETUP, for this project")
    .option("--share-writable", "let its commands use the folders of RUN_WRITABLE, which the first project has")
    .option("--no-share-writable", "keep them from it, as by default")
    .addHelpText("after", OWN_SETTINGS);
}

export function addProject(program: Command): void {
  const project = program.command("project").description("serve more folders behind the same address and sign-ins");

  withOwnSettings(project.command("add"))
    .description("add a folder, at once and for good")
    .argument("<folder>")
    .option("--name <name>", "by default the folder's")
    .action(async (folder: string, _options: unknown, command: Command) =>
      (await loadActions()).add(command, folder, command.optsWithGlobals<ProjectOptions>()),
    );

  project
    .command("list")
    .description("list the server's projects")
    .action(async () => (await loadActions()).list(project));

  withOwnSettings(project.command("set"))
    .description("change a project's check, configuration file or set-up; an empty value drops the last two")
    .argument("<name>")
    .action(async (name: string, _options: unknown, command: Command) =>
      (await loadActions()).set(command, name, command.optsWithGlobals<ProjectOptions>()),
    );

  project
    .command("remove")
    .description("stop serving a project; its files and its history stay")
    .argument("<name>")
    .action(async (name: string) => (await loadActions()).remove(project, name));
}
