// Kills the server at the steps of each kind of landing. To spare time, all but the isolated one get a single
// step, which KILL_SEED picks. KILL_ALL=1 takes every step of every kind.
import { rmSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test, type TestContext } from "vitest";
import { DONE, GATE, isolate, REVIEW, settled, started, write } from "../project/landing/landing.js";
import { spawnBaton } from "../support/baton.js";
import { temporaryFolder } from "../support/folder.js";
import { GitFolder } from "../support/git.js";
import { needsPosix } from "../support/programs.js";
import { commitsWith, dice, leftovers, namesIn } from "./kills.js";

/** By kind, about how many steps there are to pick from. */
const STEPS = { shared: 14, acceptance: 15, conflict: 11, claim: 3, undo: 19 };
const TIMEOUT = { timeout: 900_000 };
const DIE_AT_STEP = pathToFileURL(`${import.meta.dirname}/die-at-step.js`).href;

/** A server with a check, in a repository where a person has an uncommitted edit. All its tasks write `last.txt`. */
async function startProject(t: TestContext, check = "true", env = {}) {
  needsPosix(t);
  const signals = temporaryFolder();
  const baton = await spawnBaton({
    args: ["--check", check],
    nodeOptions: ["--import", DIE_AT_STEP],
    env: {
      DIE_AT: signals.path("step"),
      WORKTREE_DIR: signals.path("worktrees"),
      RUN_SANDBOX: "off",
      RUN_ENV: "SIGNALS",
      SIGNALS: signals.root,
      ...env,
    },
  });
  const repo = new GitFolder(baton.root);
  repo.commit("First", { "last.txt": "", "mine.txt": "", ".gitignore": "node_modules\n" });
  repo.write({ "mine.txt": "A person's edit\n", "node_modules/lent/index.js": "lent" });
  const builder = await baton.connect({ agent: "builder" });
  const planner = await baton.connect({ role: "planner", agent: "planner" });
  const task = async (taskId: string) => (await planner.ok("resume", { taskId })).task;

  const overwrite = async (content: string) => {
    await builder.ok("read_file", { path: "last.txt" });
    await builder.ok("write_file", write("last.txt", content));
  };
  const work = async (id: string) => {
    await builder.ok("write_file", write(`${id}.txt`, `${id}\n`));
    await overwrite(`${id}\n`);
  };

  /** Says whether a task has landed, on which git, the files and the record must agree. */
  const hasLanded = async (id: string, last = `${id}\n`) => {
    const { status, verified, verifiedCommit, commits } = await task(id);
    const isDone = status === "done";
    const rows = commits.filter((row) => row.status === "done").map(({ commit }) => commit);
    expect([commitsWith(repo, `Task: ${id}`), rows]).toEqual(isDone ? [[verifiedCommit], [verifiedCommit]] : [[], []]);
    expect(repo.tracked().includes(`${id}.txt`)).toBe(isDone);
    if (isDone) expect([verified, repo.read(`${id}.txt`), repo.read("last.txt")]).toEqual([true, `${id}\n`, last]);
    return isDone;
  };

  const expectTidy = async () => {
    expect(await planner.ok("resume")).toMatchObject({ landings: [], problems: [] });
    // Worktrees and the queue's locks are removed in the background.
    await expect.poll(() => leftovers(baton, repo), { timeout: 20_000 }).toEqual([]);
    await expect.poll(() => namesIn(`${baton.stateFolder}/landings`), { timeout: 20_000 }).toEqual([]);
    expect([repo.status(), repo.read("mine.txt")]).toEqual([[" M mine.txt"], "A person's edit\n"]);
  };

  /**
   * Kills a call at one step after another, each time for a new task, until the call outlives the step.
   * @param pickFrom With it, only one of so many steps is taken.
   * @param round Prepares the task, hands the call to `kill`, finishes the job, and says if the kill came too late to stop it.
   */
  const atSteps = async (pickFrom: number | undefined, round: (id: string, kill) => Promise<boolean>) => {
    const outcomes = new Set<boolean>();
    const only = pickFrom && !process.env.KILL_ALL ? 1 + dice(t.task.name.length)(pickFrom) : undefined;
    let [step, tasks, hasSurvived] = [only ?? 1, 0, false];
    t.onTestFailed(() => console.error(`The kill was at step ${step}`));
    const kill = async (call: () => Promise<unknown>) => {
      signals.write({ step: String(step) });
      await call().catch(() => baton.exited);
      hasSurvived = signals.exists("step");
      if (hasSurvived) rmSync(signals.path("step"));
      else await baton.restart();
    };
    for (; !hasSurvived; step++) {
      await planner.ok("update_plan", { tasks: [{ title: `Step ${step}` }] });
      const outcome = await round(`T${++tasks}`, kill);
      if (!hasSurvived) outcomes.add(outcome);
      await expectTidy();
      if (only) return expect(hasSurvived, "STEPS counts more steps than the call has").toBe(false);
    }
    expect(outcomes).toEqual(new Set([false, true]));
  };
  return { baton, repo, signals, builder, planner, task, overwrite, work, hasLanded, expectTidy, atSteps };
}

test.for([
  ["a task in the shared folder", false, STEPS.shared],
  ["an isolated task", true, undefined],
] as const)("%s lands once, wherever its checkpoint is killed", TIMEOUT, async ([, isolated, pickFrom], t) => {
  const { builder, work, hasLanded, atSteps } = await startProject(t);
  await atSteps(pickFrom, async (id, kill) => {
    await builder.ok("claim_task", { isolated });
    await work(id);
    const finish = () => builder.ok("checkpoint", { ...DONE, requestId: id });
    await kill(finish);
    const hadLanded = await hasLanded(id);
    expect(await finish()).toMatchObject({ taskId: id, status: "done" });
    expect(await hasLanded(id)).toBe(true);
    return hadLanded;
  });
});

test("a submission lands once, wherever its acceptance is killed", TIMEOUT, async (t) => {
  const { builder, planner, task, work, hasLanded, atSteps } = await startProject(t);
  await atSteps(STEPS.acceptance, async (id, kill) => {
    await isolate(builder);
    await work(id);
    await builder.ok("checkpoint", REVIEW);
    const accept = () => planner.ok("update_plan", { tasks: [{ id, status: "done" }] });
    await kill(accept);
    const hadLanded = await hasLanded(id);
    if (!hadLanded) expect((await task(id)).status).toBe("review");
    await accept();
    expect(await hasLanded(id)).toBe(true);
    return hadLanded;
  });
});

test.for(["its holder", "a planner"])(
  "a conflict that %s meets comes back with both sides, wherever that is killed",
  TIMEOUT,
  async (who, t) => {
    const { repo, builder, planner, task, overwrite, work, hasLanded, atSteps } = await startProject(t);
    const isAcceptance = who === "a planner";
    await atSteps(STEPS.conflict, async (id, kill) => {
      const { copy } = await isolate(builder);
      await work(id);
      if (isAcceptance) await builder.ok("checkpoint", REVIEW);
      repo.write({ "last.txt": `Before ${id}\n` }).git("commit", "--message", "Meanwhile", "last.txt");
      const finish = () =>
        isAcceptance
          ? planner.fails("update_plan", { tasks: [{ id, status: "done" }] })
          : builder.fails("checkpoint", DONE);
      await kill(finish);
      const hadMarkers = copy.read("last.txt").includes("<<<<<<<");
      expect(await hasLanded(id)).toBe(false);
      const conflict = { code: "CONFLICT", details: { files: ["last.txt"] } };
      if (isAcceptance) {
        if ((await task(id)).status === "review") expect(await finish()).toMatchObject(conflict);
        expect(await task(id)).toMatchObject({ status: "todo", notes: [{ text: expect.stringMatching(/Meanwhile/) }] });
        await builder.ok("claim_task");
      }
      expect(await builder.fails("checkpoint", DONE)).toMatchObject(conflict);

      expect(copy.read("last.txt")).toMatch(new RegExp(`^<{7} .*\n${id}\n={7}\nBefore ${id}\n>{7} .*\n$`));
      await overwrite("Both\n");
      await builder.ok("checkpoint", DONE);
      expect(await hasLanded(id, "Both\n")).toBe(true);
      return hadMarkers;
    });
  },
);

test("an isolated claim ends in one whole worktree, wherever it is killed", TIMEOUT, async (t) => {
  const { repo, builder, work, hasLanded, atSteps } = await startProject(t);
  await atSteps(STEPS.claim, async (id, kill) => {
    // The claim may have been granted, and then only takeOver gets it again.
    const claim = () => builder.ok("claim_task", { taskId: id, isolated: true, takeOver: true });
    await kill(claim);
    const wasListed = repo.git("worktree", "list").includes(`baton/${id}`);
    const copy = new GitFolder((await claim()).folder);
    const { "mine.txt": _edited, ...files } = repo.tree();
    const wanted = Object.entries({ ...files, "mine.txt": "" }).filter(([name]) => !name.endsWith(".md"));
    expect(copy.tree()).toEqual(Object.fromEntries(wanted));
    expect(repo.git("worktree", "list").split("\n")).toHaveLength(2);
    await work(id);
    await builder.ok("checkpoint", DONE);
    expect(await hasLanded(id)).toBe(true);
    return wasListed;
  });
});

test("a drop that is killed as it writes the plan ends the claim, and leaves the work on its branch", async (t) => {
  const { baton, repo, signals, builder, planner, task, work } = await startProject(t);
  await planner.ok("update_plan", { tasks: [{ title: "Not needed" }] });
  await isolate(builder);
  await work("T1");
  signals.write({ step: "1" });
  await expect(builder.ok("update_plan", { tasks: [{ id: "T1", status: "dropped" }] })).rejects.toThrow(/fetch failed/);
  await baton.restart();
  expect(await task("T1")).toMatchObject({ status: "dropped", claimedBy: null });
  await expect.poll(() => leftovers(baton, repo), { timeout: 20_000 }).toEqual(["  baton/T1"]);
  expect([repo.git("show", "baton/T1:T1.txt"), (await planner.ok("resume")).problems]).toEqual(["T1", []]);
});

test("a task is taken out once, wherever undo is killed", TIMEOUT, async (t) => {
  const { repo, builder, task, work, atSteps } = await startProject(t);
  await atSteps(STEPS.undo, async (id, kill) => {
    await builder.ok("claim_task", { taskId: id });
    await work(id);
    await builder.ok("checkpoint", DONE);
    const isOut = async () => {
      const { status, commits } = await task(id);
      const reverts = commitsWith(repo, `Takes-Out: ${id}`);
      expect(commits.slice(1).map(({ commit }) => commit)).toEqual(reverts);
      expect([status, reverts.length, repo.exists(`${id}.txt`), repo.read("last.txt"), repo.status()]).toEqual(
        status === "done" ? ["done", 0, true, `${id}\n`, [" M mine.txt"]] : ["blocked", 1, false, "", [" M mine.txt"]],
      );
      return status === "blocked";
    };
    const takeOut = () => builder.ok("undo", { taskId: id, requestId: id });
    await kill(takeOut);
    const wasOut = await isOut();
    await takeOut();
    expect(await isOut()).toBe(true);
    return wasOut;
  });
});

test("two processes share the queue, and the second goes on when the first is killed", async (t) => {
  const project = await startProject(t, GATE, { RUN_WAIT_SECONDS: "1" });
  const { baton, signals, builder, planner, work, hasLanded, expectTidy, task } = project;
  const other = await (await spawnBaton({ beside: baton })).connect({ agent: "other" });
  await planner.ok("update_plan", { tasks: [{ title: "First" }, { title: "Second" }] });
  await isolate(builder);
  await work("T1");
  await isolate(other);
  await other.ok("write_file", write("other.txt"));

  expect(await builder.fails("checkpoint", DONE)).toMatchObject({ code: "TIMEOUT", details: { place: 1 } });
  await started(signals);
  expect(await other.fails("checkpoint", DONE)).toMatchObject({ code: "TIMEOUT", details: { place: 2 } });
  expect(signals.read("runs")).toBe("run\n");
  await baton.kill();
  await started(signals, 2);
  expect((await other.ok("resume")).landings.map(({ taskId }) => taskId)).toEqual(["T2"]);
  signals.write({ go: "" });
  expect(await settled(other, "checkpoint", DONE)).toMatchObject({ status: "done", committed: ["other.txt"] });

  await baton.start();
  expect([await hasLanded("T1"), (await task("T2")).verified]).toEqual([false, true]);
  await settled(builder, "checkpoint", DONE);
  expect(await hasLanded("T1")).toBe(true);
  await expectTidy();
});
