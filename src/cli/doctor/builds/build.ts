import { cutToLength } from "../../../base/budget.js";
import type { Invocation } from "../../../base/process/environment.js";
import type { FoundProject } from "../../../execution/run/tests/find-project.js";
import type { JavaSettings } from "../../../execution/run/tests/java/build.js";
import type { Settings } from "../../settings/settings.js";

export interface Trial {
  readonly exitCode: number | null;
  readonly output: string;
}

/** A project whose tools are to be checked. */
export interface Build extends FoundProject {
  readonly settings: Settings;
  readonly java: JavaSettings;
  /** Runs a program as `run_tests` would, except that the sandbox keeps it from writing to the workspace. */
  readonly attempt: (invocation: Invocation) => Promise<Trial>;
}

export const MAKE_VISIBLE = "If it is installed, put it on the PATH and list its folder in RUN_READABLE.";

/** The line of a program's output that says why it failed: the first that matches, or else the last. */
export function causeIn({ output }: Trial, pattern?: RegExp): string {
  return cutToLength((pattern?.exec(output)?.[0] ?? output.trim().split("\n").at(-1) ?? "").trim(), 400);
}
