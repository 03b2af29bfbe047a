import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { HOUR } from "../../base/clock.js";
import { invalid } from "../../base/errors.js";
import { PLAN_LOG } from "../../project/record/plan-log.js";
import type { BuildOptions } from "../build/build.js";
import { settingsOf } from "../open.js";
import { locate } from "../projects/locate.js";
import { stopSignal } from "../stop-signal.js";
import { timeSpan } from "./options.js";

const MOST = 99;

export function addBuild(program: Command): void {
  const command = program
    .command("build")
    .description("start a builder for each task that is ready, each in a worktree of its own")
    .addOption(new Option("--with <client>", "claude-code, codex or gemini").conflicts("command"))
    .option("--command <command>", "any other builder, which gets the prompt on standard input")
    .option("--parallel <number>", "runs at one time", wholeNumber, 2)
    .option("--once", "end when nothing is ready or running; with 1 unless all it started is done or in review")
    .option("--attempts <number>", "tries for a task before it is blocked", wholeNumber, 2)
    .addOption(new Option("--timeout <span>", "the time for one run").argParser(timeSpan).default(HOUR, "60m"))
    .option("--max-cost <usd>", "the cost for one run, where the client reports it", dollars)
    .option("--review-with <client>", "start a reviewer for each task in review")
    .option("--ask", "show each task, and wait for a yes")
    .option("--unconfined", "go ahead where the client cannot be confined")
    .action(async (options: BuildOptions) => {
      if (!(options.with ?? options.command)?.trim())
        throw invalid("Name a builder.", "Pass --with claude-code, codex or gemini, or --command with any other.");
      const settings = settingsOf(command);
      const { buildAll } = await import("../build/build-all.js");
      const isComplete = await buildAll(
        settings,
        locate(settings, { unserved: repositoryAround }),
        options,
        stopSignal(),
      );
      if (options.once && !isComplete) process.exitCode = 1;
    });
}

/** Someone who stands in one repository never means to have another built. */
function repositoryAround(folder: string): string | undefined {
  if (!existsSync(join(folder, ".git")))
    return dirname(folder) === folder ? undefined : repositoryAround(dirname(folder));
  if (existsSync(join(folder, PLAN_LOG.file))) return folder;
  throw invalid(`${folder} has no plan, and Baton has not served it.`, "Serve it first, or name a folder with --root.");
}

function wholeNumber(value: string): number {
  if (/^[1-9]\d*$/.test(value) && Number(value) <= MOST) return Number(value);
  throw new InvalidArgumentError(`Use a whole number from 1 to ${MOST}.`);
}

function dollars(value: string): number {
  if (/^\d*\.?\d+$/.test(value) && Number(value) > 0) return Number(value);
  throw new InvalidArgumentError("Use an amount of US dollars, such as 2.50.");
}
