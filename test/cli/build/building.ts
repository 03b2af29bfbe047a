import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { git } from "../../project/team.js";
import { cleanUp } from "../../support/clean-up.js";
import type { Site } from "../../support/site.js";

const BUILDER = `"${process.execPath}" "${join(import.meta.dirname, "builder.js")}"`;

export const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 100_000, interval: 100 });

/** Starts `baton build` with the scripted builder. */
export function startBuild(site: Site, ...args: string[]) {
  const env = { ...site.env, NOTES: site.outside.write({ "notes/": "" }).path("notes") };
  const child = spawn(process.execPath, site.nodeArguments("build", "--command", BUILDER, ...args), { env });
  const build = { child, output: "", exited: once(child, "close").then(([code]) => code) };
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (text) => (build.output += text));
  cleanUp(() => (child.kill(), build.exited));
  return build;
}

/** What a task's builders left for the test: first of all each one's prompt, process id and token. */
export function notesOf(site: Site, taskId: string): any[] {
  const path = `notes/${taskId}`;
  const lines = site.outside.exists(path) ? site.outside.read(path).split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

/** A process that has been killed and that nobody has waited for counts as gone. */
export function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export const landedTasks = (site: Site) =>
  git(site, "log", "--first-parent", "--reverse", "--format=%(trailers:key=Task,valueonly)")
    .split("\n")
    .filter(Boolean);
