import assert from "node:assert/strict";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../clients/client.js";
import { run, sourceTree } from "../downloads.js";
import { spread, timeCommand, timed } from "../race.js";
import { atMost, type Row } from "../report.js";
import { batonOverHttp } from "../servers/servers.js";
import type { Stage } from "../stage.js";

const FILE = "lodash/debounce.js";
const CHECK = `grep -q Task ${FILE}`;
/** The first makes the scratch checkout, and in the second git still reads the files that are as new as its index. */
const WARM_UPS = 2;
const ROUNDS = 9;
/** No builder finishes in the moment of its claim, while git still hashes every file of a new worktree. */
const WORKING_MS = 3_000;

/** Each round times Baton and the bare work, so that a slow spell of the machine falls on both. */
async function inRounds<Step extends string>(round: (taskId: string) => Promise<Record<Step, number>>) {
  const rounds: Record<Step, number>[] = [];
  for (let number = 1; number <= WARM_UPS + ROUNDS; number++) rounds.push(await round(`T${number}`));
  return (name: string, step: Step) => ({ name, ...spread(rounds.slice(WARM_UPS).map((times) => times[step])) });
}

/** A clone of the tree, since these rows commit, with a task for each round. */
async function plannedProject(stage: Stage): Promise<{ root: string; client: Client }> {
  const root = stage.folder();
  run(root, "git", "clone", "--quiet", "--no-local", sourceTree(), ".");
  const settings = { PROJECT_CHECK: CHECK, WORKTREE_DIR: stage.folder() };
  const client = await (await batonOverHttp(stage, root, settings)).client(2025, "builder");
  const tasks = Array.from({ length: WARM_UPS + ROUNDS }, (_, index) => ({ title: `Step ${index}`, files: [FILE] }));
  await client.call("update_plan", { goal: "Measure", tasks });
  await client.call("checkpoint", { summary: "Plan" });
  return { root, client };
}

async function timeLandings(stage: Stage, isolated: boolean) {
  const { root, client } = await plannedProject(stage);
  return inRounds(async (taskId) => {
    const { folder } = await client.call<{ folder?: string }>("claim_task", { taskId, isolated });
    await sleep(WORKING_MS);
    await client.call("write_file", { path: FILE, content: `// Task ${taskId}\n`, mode: "append" });
    // A disk is slower for a while after a landing, so the bare status comes first.
    const status = await timeCommand(root, "git", "status");
    const landing = await timed(() => client.call("checkpoint", { summary: `Do ${taskId}`, status: "done" }));
    // Little but the removal of the worktree follows the last commit.
    const removal = Date.now() - statSync(join(root, ".git", "logs", "HEAD")).mtimeMs;
    assert.match(JSON.stringify(await client.call("resume", { taskId })), /"verifiedCommit":"\w+"/);
    assert.match(run(root, "git", "show", `HEAD:${FILE}`), new RegExp(`// Task ${taskId}\n$`));
    assert.equal(folder !== undefined && !existsSync(folder), isolated);
    return { landing, removal, check: await timeCommand(root, "sh", "-c", CHECK), status };
  });
}

export const landing: Row = async (stage) => {
  const outcomes = [];
  for (const kind of ["shared", "isolated"]) {
    const figuresOf = await timeLandings(stage, kind === "isolated");
    const baton = figuresOf(`Baton, ${kind}`, "landing");
    const removal = kind === "isolated" ? [figuresOf("Of that, removing the worktree", "removal")] : [];
    const [check, status] = [figuresOf(`The check, ${kind}`, "check"), figuresOf(`git status, ${kind}`, "status")];
    const added = (baton.medianMs - check.medianMs) / status.medianMs;
    outcomes.push({
      figures: [baton, ...removal, check, status],
      verdict: atMost(`Time added to the check against git status, ${kind}`, added, 10),
    });
    await stage.clear();
  }
  return { figures: outcomes.flatMap(({ figures }) => figures), verdicts: outcomes.map(({ verdict }) => verdict) };
};

export const isolatedClaim: Row = async (stage) => {
  const { root, client } = await plannedProject(stage);
  const beside = stage.folder();
  const figuresOf = await inRounds(async (taskId) => {
    const started = performance.now();
    const { folder } = await client.call<{ folder: string }>("claim_task", { taskId, isolated: true });
    const claim = performance.now() - started;
    assert.ok(existsSync(join(folder, FILE)));
    // Each side removes its worktree before the other's turn, since a disk is slower for a while after that.
    await client.call("update_plan", { tasks: [{ id: taskId, status: "dropped" }] });
    assert.ok(!existsSync(folder));
    const add = await timeCommand(root, "git", "worktree", "add", "--quiet", join(beside, taskId));
    return { claim, add, remove: await timeCommand(root, "git", "worktree", "remove", join(beside, taskId)) };
  });
  const [baton, git] = [figuresOf("Baton", "claim"), figuresOf("git worktree add", "add")];
  return {
    figures: [baton, git, figuresOf("git worktree remove", "remove")],
    verdicts: [atMost("Time against git worktree add", baton.medianMs / git.medianMs, 1.5)],
  };
};
