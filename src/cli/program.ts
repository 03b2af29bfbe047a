import { Command } from "commander";
import { BatonError } from "../base/errors.js";
import { VERSION } from "../base/installation.js";
import { addConnect } from "./commands/connect.js";
import { addPair } from "./commands/pair.js";
import { addHistory } from "./commands/history.js";
import { addUndo } from "./commands/undo.js";
import { addStatus } from "./commands/status.js";
import { addWait } from "./commands/wait.js";
import { addDemo } from "./commands/demo.js";
import { addDoctor } from "./commands/doctor.js";
import { addConfig } from "./commands/config.js";
import { addTools } from "./commands/tools.js";
import { addBackup } from "./commands/backup.js";
import { addDashboard } from "./commands/dashboard.js";
import { addServe } from "./commands/serve.js";
import { addToken } from "./commands/token.js";
import { remark } from "./terminal.js";

const COMMANDS = [
  addServe,
  addToken,
  addConnect,
  addPair,
  addHistory,
  addUndo,
  addStatus,
  addWait,
  addDemo,
  addDoctor,
  addConfig,
  addTools,
  addBackup,
  addDashboard,
];

const EXAMPLES = `
Examples:
  baton ~/project            serve a folder on this machine
  baton ~/project --tunnel   and to claude.ai
  baton token create ci --role builder --expires 30d

Settings come from the environment. \`baton config\` lists them.`;

function createProgram(): Command {
  const program = new Command("baton")
    .description("Gives AI agents one folder to work in together, over MCP.")
    .version(VERSION)
    .option("--root <folder>", "the workspace that a command acts on")
    .option("--env-file <file>", "read settings from this file")
    .option("--config <file>", "a JSON file with scripts, hooks and other settings")
    .configureHelp({ showGlobalOptions: true })
    .helpCommand(true)
    .addHelpText("after", EXAMPLES);
  for (const add of COMMANDS) add(program);
  return program;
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
