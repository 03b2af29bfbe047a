import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import type { Client } from "../clients/client.js";
import { commitAll, run } from "../downloads.js";
import { spread, timed } from "../race.js";
import { atLeast, atMost, type Row, show } from "../report.js";
import { agedProject, fileOfTask, titleOfTask, upTo } from "../samples/aged-project.js";
import { backlogOverStdio, batonOverStdio } from "../servers/servers.js";
import type { Stage } from "../stage.js";

const WARM_UPS = 10;
const ROUNDS = 25;
const STEPS = ["resume", "claim", "checkpoint"] as const;

/** Plans a task for each round, and gives the function that does the next one. */
async function builderIn(client: Client, root: string, finished: number) {
  const numbers = upTo(WARM_UPS + ROUNDS).map((round) => finished + round);
  const tasks = numbers.map((number) => ({ title: titleOfTask(number), files: [fileOfTask(number)] }));
  await client.call("update_plan", { goal: "Measure", tasks });
  const agent = "builder";
  return async (): Promise<Record<(typeof STEPS)[number], number>> => {
    const number = numbers.shift() ?? 0;
    const resume = await timed(async () => {
      const { counts } = await client.call<{ counts: { done: number } }>("resume", { agent });
      assert.equal(counts.done, number - 1);
    });
    const claim = await timed(async () => {
      assert.equal((await client.call<{ task: { id: string } }>("claim_task", { agent })).task.id, `T${number}`);
    });
    writeFileSync(join(root, fileOfTask(number)), `Case ${number}\n`);
    const checkpoint = await timed(async () => {
      const done = await client.call("checkpoint", { agent, summary: titleOfTask(number), status: "done" });
      assert.deepEqual([done.committed, typeof done.recordCommit], [[fileOfTask(number)], "string"]);
    });
    return { resume, claim, checkpoint };
  };
}

/** The contenders take turns, so that a slow spell of the machine falls on all. Gives each one's results. */
async function inTurns<Result>(contenders: readonly (() => Promise<Result>)[], rounds: number): Promise<Result[][]> {
  const results = contenders.map((): Result[] => []);
  for (let round = 0; round < rounds; round++)
    for (const [index, contender] of contenders.entries()) results[index]?.push(await contender());
  return results;
}

/** The bytes in use in the database, and those of the versions that are too large for it. */
function storedBytes(stateFolder: string): number {
  const store = new DatabaseSync(join(stateFolder, "baton.db"), { readOnly: true });
  const sql =
    "SELECT (page_count - freelist_count) * page_size AS bytes FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
  const { bytes } = store.prepare(sql).get() as { bytes: number };
  store.close();
  const contents = join(stateFolder, "contents");
  const large = existsSync(contents) ? readdirSync(contents, { recursive: true, withFileTypes: true }) : [];
  return large.reduce(
    (sum, file) => sum + (file.isFile() ? statSync(join(file.parentPath, file.name)).size : 0),
    bytes,
  );
}

export const age: Row = async (stage) => {
  const projects: { state: string; name: string; next: Awaited<ReturnType<typeof builderIn>> }[] = [];
  for (const finished of [100, 10_000]) {
    const [root, state] = [agedProject(stage, finished), stage.folder()];
    const client = await batonOverStdio(stage, root, state);
    projects.push({ state, name: `${show(finished)} finished`, next: await builderIn(client, root, finished) });
  }
  const builders = projects.map(({ next }) => next);
  await inTurns(builders, WARM_UPS);
  const before = projects.map(({ state }) => storedBytes(state));
  const rounds = await inTurns(builders, ROUNDS);
  const [youngKb = 0, oldKb = 0] = projects.map(
    ({ state }, index) => (storedBytes(state) - (before[index] ?? 0)) / ROUNDS / 1_024,
  );
  const steps = STEPS.map((step) => {
    const figures = projects.map(({ name }, index) => ({
      name: `${step}, ${name}`,
      ...spread(rounds[index]?.map((times) => times[step]) ?? []),
    }));
    const [young = 0, old = 0] = figures.map(({ medianMs }) => medianMs);
    return { figures, verdict: atMost(`Time for ${step} with 10,000 finished tasks against 100`, old / young, 3) };
  });
  return {
    figures: steps.flatMap(({ figures }) => figures),
    verdicts: [
      ...steps.map(({ verdict }) => verdict),
      atMost(`The store's growth for a task, against ${show(youngKb)} KB with 100`, oldKb / youngKb, 1.25),
    ],
  };
};

/** The same tasks in Backlog.md, and the function that claims and finishes the next one. */
async function backlogBuilder(stage: Stage, finished: number): Promise<() => Promise<number>> {
  const root = stage.folder();
  mkdirSync(join(root, "backlog", "tasks"), { recursive: true });
  const config = 'project_name: "bench"\nremote_operations: false\nauto_commit: true\ntask_prefix: "task"\n';
  writeFileSync(join(root, "backlog", "config.yml"), config);
  for (const number of upTo(finished + WARM_UPS + ROUNDS)) {
    const [title, status] = [titleOfTask(number), number > finished ? "To Do" : "Done"];
    const fields = `id: TASK-${number}\ntitle: ${title}\nstatus: ${status}\nassignee: []\ncreated_date: '2026-01-01'`;
    const name = `task-${number} - ${title.replaceAll(" ", "-")}.md`;
    writeFileSync(join(root, "backlog", "tasks", name), `---\n${fields}\nlabels: []\ndependencies: []\n---\n`);
  }
  commitAll(root);
  run(root, "git", "config", "user.name", "bench");
  run(root, "git", "config", "user.email", "bench@example.com");
  const client = await backlogOverStdio(stage, root);
  let number = finished;
  return async () => {
    const id = `TASK-${++number}`;
    const time = await timed(async () => {
      await client.call("task_edit", { id, status: "In Progress", assignee: ["builder"] });
      await client.call("task_edit", { id, status: "Done" });
    });
    assert.equal(Number(run(root, "git", "rev-list", "--count", "HEAD")), 1 + 2 * (number - finished));
    return time;
  };
}

export const backlog: Row = async (stage) => {
  const outcomes = [];
  for (const [finished, least] of [
    [100, 4],
    [1_000, 8],
  ] as const) {
    const root = agedProject(stage, finished);
    const next = await builderIn(await batonOverStdio(stage, root), root, finished);
    const builders = [
      () => next().then(({ claim, checkpoint }) => claim + checkpoint),
      await backlogBuilder(stage, finished),
    ];
    await inTurns(builders, WARM_UPS);
    const [own = [], theirs = []] = await inTurns(builders, ROUNDS);
    const baton = { name: `Baton, ${show(finished)} finished`, ...spread(own) };
    const peer = { name: `Backlog.md, ${show(finished)} finished`, ...spread(theirs) };
    const what = `Speed against Backlog.md with ${show(finished)} finished tasks`;
    outcomes.push({ figures: [baton, peer], verdict: atLeast(what, peer.medianMs / baton.medianMs, least) });
    await stage.clear();
  }
  return { figures: outcomes.flatMap(({ figures }) => figures), verdicts: outcomes.map(({ verdict }) => verdict) };
};
