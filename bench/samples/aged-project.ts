import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached, commitAll, run } from "../downloads.js";
import type { Stage } from "../stage.js";

const TIME = "2026-01-01T00:00:00Z";
const TABLE_HEAD =
  "| Checkpoint ID | Timestamp | Author | Description | Git Commit Hash |\n| --- | --- | --- | --- | --- |";

export const upTo = (amount: number): number[] => Array.from({ length: amount }, (_, index) => index + 1);
export const fileOfTask = (number: number): string => `src/part${number % 20}.txt`;
export const titleOfTask = (number: number): string => `Handle case ${number} of the parser`;
const checkpointId = (number: number): string => `CP-${String(number).padStart(3, "0")}`;

/** A task's two commits, for `git fast-import`. The record's own are empty, which keeps the repository quick to make. */
function commitsOf(number: number): string {
  const data = (text: string): string => `data ${text.length}\n${text}\n`;
  const opening = "commit refs/heads/main\n";
  const committer = `committer bench <bench@example.com> ${Date.parse(TIME) / 1_000 + number} +0000\n`;
  const id = checkpointId(number);
  return [
    `${opening}mark :${number}\n${committer}`,
    data(`${titleOfTask(number)}\n\nCheckpoint: ${id}\nTask: T${number}\nAgent: builder\n`),
    `M 100644 inline ${fileOfTask(number)}\n${data(`Case ${number}\n`)}`,
    opening + committer,
    data(`Record ${id}\n\nCheckpoint-Record: ${id}\nAgent: builder\n`),
  ].join("");
}

function fill(folder: string, finished: number): void {
  run(folder, "git", "init", "--quiet", "--initial-branch=main");
  const marks = join(folder, ".git", "marks");
  const input = upTo(finished).map(commitsOf).join("");
  execFileSync("git", ["fast-import", "--quiet", `--export-marks=${marks}`], { cwd: folder, input });
  run(folder, "git", "reset", "--quiet", "--hard");
  const commits = readFileSync(marks, "utf8").match(/\w{40}/g) ?? [];
  const tasks = upTo(finished).map(
    (n) => `- [x] Task ${n}: ${titleOfTask(n)} (Completed by builder)\n  - **Files**: \`${fileOfTask(n)}\`\n`,
  );
  const rows = upTo(finished).map(
    (n) => `| ${checkpointId(n)} | ${TIME} | builder | **T${n} done**: ${titleOfTask(n)} | ${commits[n - 1]} |\n`,
  );
  writeFileSync(join(folder, "PLAN_LOG.md"), `# Plan Log\n\n## Objectives\n\n${tasks.join("")}`);
  writeFileSync(join(folder, "CHECKPOINTS.md"), `# Checkpoints\n\n${TABLE_HEAD}\n${rows.join("")}`);
  commitAll(folder);
}

/** A small repository with this many finished tasks in its plan, each with its checkpoint and commits. */
export function agedProject(stage: Stage, finished: number): string {
  const source = cached("aged", [finished, commitsOf(1)], (folder) => fill(folder, finished));
  const root = stage.folder();
  run(root, "git", "clone", "--quiet", source, ".");
  return root;
}
