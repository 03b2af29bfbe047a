import { Command } from "commander";
import { BatonError } from "../base/errors.js";
import { VERSION } from "../base/installation.js";
import { addAnswer } from "./commands/answer.js";
import { addBackup } from "./commands/backup.js";
import { addBuild } from "./commands/build.js";
import { addConfig } from "./commands/config.js";
import { addConnect } from "./commands/connect.js";
import { addDashboard } from "./commands/dashboard.js";
import { addDemo } from "./commands/demo.js";
import { addDoctor } from "./commands/doctor.js";
import { addExport } from "./commands/export.js";
import { addHistory } from "./commands/history.js";
import { addHook } from "./commands/hook.js";
import { collect } from "./commands/options.js";
import { addPair } from "./commands/pair.js";
import { addProject } from "./commands/project.js";
import { addServe } from "./commands/serve.js";
import { addSetup } from "./commands/setup.js";
import { addStatus } from "./commands/status.js";
import { addToken } from "./commands/token.js";
import { addTools } from "./commands/tools.js";
import { addUndo } from "./commands/undo.js";
import { addWait } from "./commands/wait.js";
import { remark } from "./terminal.js";

/** In the order of the help page. */
const COMMANDS = [
  addServe,
  addDemo,
  addConnect,
  addBuild,
  addPair,
  addProject,
  addToken,
  addDashboard,
  addStatus,
  addAnswer,
  addWait,
  addHistory,
  addUndo,
  addExport,
  addSetup,
  addDoctor,
  addConfig,
  addTools,
  addBackup,
  addHook,
];

const EXAMPLES = `
Examples:
  baton ~/project            serve a folder on this machine
  baton ~/project --tunnel   and to claude.ai
  baton project add ~/web    serve a second one at the same address
  baton token create ci --role builder --expires 30d

Settings come from the environment. \`baton config\` lists them.`;

function createProgram(): Command {
  const program = new Command("baton")
    .description("Gives AI agents one folder to work in together, over MCP.")
    .version(VERSION)
    .option("--root <folder>", "the workspace that a command acts on")
    .option("--project <name>", "the project that a command acts on", collect)
    .option("--env-file <file>", "read settings from this file")
    .option("--config <file>", "a JSON file with scripts, hooks and other settings")
    .helpCommand(true)
    .addHelpText("after", EXAMPLES);
  for (const add of COMMANDS) add(program);
  // Last, so that the commands do not inherit it.
  return program.showHelpAfterError("See `baton --help`. Settings such as PORT come from the environment.");
}

/** Runs a command line. A known failure is one line and exit code 1; anything else is a bug, and keeps its stack. */
export async function runCommandLine(argv: readonly string[]): Promise<void> {
  // As in `baton history | head`, or a terminal that was closed under a running server.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  try {
    await createProgram().parseAsync(argv);
  } catch (error) {
    if (!(error instanceof BatonError)) throw error;
    remark(`baton: ${error.message}${error.message.endsWith("\n") ? "" : " "}${error.suggestion}`);
    process.exitCode = 1;
  }
  if (process.connected) process.disconnect();
}
