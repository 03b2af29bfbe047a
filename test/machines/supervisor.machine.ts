// How `baton build` judges runs, with scripted clients.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Client, RunSpec } from "../../src/cli/build/client.js";
import { Display } from "../../src/cli/build/display.js";
import { hindranceFor } from "../../src/cli/build/hindrance.js";
import { ServerFinder } from "../../src/cli/build/server.js";
import { Supervisor } from "../../src/cli/build/supervisor.js";
import { eventually, startBuild } from "../cli/build/building.js";
import { commitAll, git, startTeam } from "../project/team.js";
import { cleanUp } from "../support/clean-up.js";
import { startProjects } from "../support/projects.js";

type Script = (agent: any, turn: number, spec: RunSpec) => Promise<unknown>;

/** A client whose moves are made in the test's process. Its program only waits for them to end. */
function scripted(baton, script: Script, errors: unknown[]): Client {
  let turn = 0;
  return {
    name: "scripted",
    reportsCost: false,
    exposure: () => [],
    read: (text) => ({ text }),
    async launch(spec) {
      const end = join(spec.scratch, "end");
      void baton
        .connect({ token: spec.variables.BATON_TOKEN })
        .then((agent) => script(agent, ++turn, spec))
        .catch((error) => errors.push(error))
        .then(() => writeFileSync(end, ""))
        .catch(() => {});
      const args = ["-e", `setInterval(() => fs.existsSync(process.argv[1]) && process.exit(), 20)`, end];
      return { program: process.execPath, args, environment: { ...process.env }, input: "" };
    },
  };
}

/** Does what `baton build --once` does, and gives its runs. */
async function supervise(
  baton,
  { build, review, ...options }: { build: Script; review?: Script; [name: string]: any },
) {
  const errors: unknown[] = [];
  const watcher = await baton.inside.project.runs.addWatcher(review !== undefined);
  cleanUp(() => watcher.remove());
  const supervisor = new Supervisor({
    places: new Set(),
    baton: baton.inside,
    clients: { build: scripted(baton, build, errors), review: review && scripted(baton, review, errors) },
    limits: { timeoutMs: 60_000, maxCost: undefined },
    watcher: watcher.name,
    hindrance: await hindranceFor(baton.inside.project),
    servers: new ServerFinder(baton.inside, async () => {}),
    display: Object.assign(new Display(false), { line() {} }),
    approvals: undefined,
    parallel: 1,
    attempts: 2,
    once: true,
    ...options,
  });
  await supervisor.run(options.signal ?? AbortSignal.timeout(60_000));
  if (errors.length > 0) throw errors[0];
  return supervisor.ended.map(({ job, attempt, outcome }) => `${job} ${attempt} ${outcome}`);
}

const stuckLines = ({ inside: { project } }) =>
  project.events
    .between(0, project.events.position())
    .flatMap(({ event }) => (event.kind === "stuck" ? event.text : []));
const start = (options = {}) => startTeam({ files: { "a.txt": "one\n" }, tasks: [{ title: "One" }], ...options });
const verdict = (status: string, note?: string) => ({ tasks: [{ id: "T1", status, note }] });
const accept: Script = (agent) => agent.ok("update_plan", verdict("done"));
const submit: Script = async (agent, turn, { folder }) => {
  writeFileSync(join(folder, "a.txt"), `work ${turn}\n`);
  await agent.ok("checkpoint", { summary: "Built", status: "review" });
};

test("accepted work lands", async () => {
  const { baton, task } = await start();
  expect(await supervise(baton, { build: submit, review: accept })).toEqual(["build 1 review", "review 1 done"]);
  expect([baton.read("a.txt"), (await task("T1")).acceptedBy]).toEqual(["work 1\n", "review-2"]);
});

test("sending back uses an attempt, the next builder hears why, and the last one blocks the task", async () => {
  const { baton, task } = await start();
  const prompts: string[] = [];
  const runs = await supervise(baton, {
    build: (agent, turn, spec) => (prompts.push(spec.prompt), submit(agent, turn, spec)),
    review: (agent) => agent.ok("update_plan", verdict("todo", "Add a test")),
  });
  expect(runs).toEqual(["build 1 review", "review 1 sent back", "build 2 review", "review 1 sent back"]);
  expect(prompts[1]).toContain("What went wrong last time: Sent back. Add a test");
  expect((await task("T1")).status).toBe("blocked");
});

test("a reviewer that gives no verdict leaves the task in review, and the owner is told", async () => {
  const { baton, task } = await start();
  const runs = await supervise(baton, { build: submit, review: async () => {} });
  expect(runs).toEqual(["build 1 review", "review 1 failed", "review 2 failed"]);
  expect([(await task("T1")).status, stuckLines(baton)]).toEqual(["review", [expect.stringContaining("no verdict")]]);
});

test("an acceptance that steps aside uses no attempt", async () => {
  const { baton } = await start();
  baton.write({ "a.txt": "A person's edit" });
  const review: Script = async (agent, turn, spec) => {
    if (turn > 1) return accept(agent, turn, spec);
    await agent.fails("update_plan", verdict("done"));
    git(baton, "checkout", "a.txt");
  };
  const runs = await supervise(baton, { build: submit, review, attempts: 1 });
  expect(runs).toEqual(["build 1 review", "review 1 stepped aside", "review 1 done"]);
});

test.for([1, 2])("a conflict at acceptance uses no attempt, with %i calls to accept", async (calls) => {
  const { baton } = await start();
  const review: Script = async (agent, turn, spec) => {
    if (turn > 1) return accept(agent, turn, spec);
    baton.write({ "a.txt": "A person's commit\n" });
    commitAll(baton);
    for (let call = 0; call < calls; call++) await agent.fails("update_plan", verdict("done"));
  };
  const runs = await supervise(baton, { build: submit, review, attempts: 1 });
  expect(runs).toEqual(["build 1 review", "review 1 stopped", "build 1 review", "review 1 done"]);
});

test("someone else's sending back during a review uses no attempt", async () => {
  const { baton, planner } = await start();
  const review: Script = async (agent, turn, spec) => {
    if (turn > 1) return accept(agent, turn, spec);
    await agent.ok("git_diff", { taskId: "T1" });
    await planner.ok("update_plan", verdict("todo", "Use blue"));
  };
  const runs = await supervise(baton, { build: submit, review, attempts: 1 });
  expect(runs).toEqual(["build 1 review", "review 1 stopped", "build 1 review", "review 1 done"]);
});

test("a reviewer reads the work that it reviews", async () => {
  const { baton } = await start();
  let text = "";
  await supervise(baton, {
    build: submit,
    review: async (agent, turn, spec) => {
      ({ text } = await agent.call("read_file", { path: "a.txt" }));
      await accept(agent, turn, spec);
    },
  });
  expect(text).toContain("work 1");
});

test("a new submission gets a reviewer, also after one gave no verdict on the last", async () => {
  const { baton, planner, first } = await start();
  await supervise(baton, { build: submit, review: async () => {}, attempts: 1 });
  await planner.ok("update_plan", verdict("todo", "Again"));
  await first.ok("claim_task", { taskId: "T1" });
  await first.ok("write_file", { path: "b.txt", content: "b" });
  await first.ok("checkpoint", { summary: "Mended", status: "review" });
  expect(await supervise(baton, { build: submit, review: accept, attempts: 1 })).toEqual(["review 1 done"]);
});

const finish: Script = async (agent, _turn, { folder }) => {
  writeFileSync(join(folder, "b.txt"), "work");
  await agent.call("checkpoint", { summary: "Built", status: "done" });
};

test("a check that fails on work which landed meanwhile brings that work into the worktree", async () => {
  const { baton } = await start();
  baton.inside.project.projectCheck.command = "! grep -q two a.txt || test -e mended";
  const build: Script = async (agent, turn, spec) => {
    baton.write({ "a.txt": "two\n" });
    git(baton, "commit", "-m", "By a person", "a.txt");
    await agent.ok("write_file", { path: "b.txt", content: "work" });
    const { message } = await agent.fails("checkpoint", { summary: "Built", status: "done" });
    expect([message, (await agent.ok("read_file", { path: "a.txt" })).content]).toEqual([
      expect.stringContaining("now merged"),
      expect.stringContaining("two"),
    ]);
    await agent.ok("write_file", { path: "mended", content: "yes" });
    await finish(agent, turn, spec);
  };
  expect(await supervise(baton, { build, attempts: 1 })).toEqual(["build 1 done"]);
});

test("a switch of branch stops the run, and the build goes on once the folder is back", async () => {
  const { baton } = await start();
  const { runs } = baton.inside.project;
  const build: Script = async (agent, turn, spec) => {
    if (turn > 1) return finish(agent, turn, spec);
    git(baton, "switch", "--create", "experiment");
    await eventually(() => runs.underWay()).toEqual([]);
    git(baton, "switch", "-");
  };
  expect(await supervise(baton, { build, attempts: 1 })).toEqual(["build 1 stopped", "build 1 done"]);
  expect(runs.all()[1].reason).toContain("has left the branch");
});

test.for(["in the file", "with update_plan"])("a task that is dropped %s is not landed", async (how) => {
  const { baton, planner, task } = await start();
  const build: Script = async (agent, turn, spec) => {
    if (how === "with update_plan") await planner.ok("update_plan", verdict("dropped"));
    else baton.write({ "PLAN_LOG.md": baton.read("PLAN_LOG.md").replace("One", "One\n  - Status: dropped") });
    return finish(agent, turn, spec).catch(() => {});
  };
  expect(await supervise(baton, { build, attempts: 1 })).toEqual(["build 1 stopped"]);
  expect([(await task("T1")).status, baton.exists("b.txt")]).toEqual(["dropped", false]);
});

test.for([
  ["a merge", ".git/MERGE_HEAD"],
  ["a commit", ".git/index.lock"],
  ["an ignored file", "b.txt"],
])("%s in the project's folder uses no attempt, and the owner is told", async ([, path]) => {
  const { baton } = await start();
  const build: Script = async (agent, turn, spec) => {
    if (turn > 1) return finish(agent, turn, spec);
    await agent.ok("write_file", { path: "b.txt", content: "work" });
    await agent.ok("checkpoint", { summary: "Saved" });
    baton.write({ ".git/info/exclude": "b.txt", [path]: git(baton, "rev-parse", "HEAD") });
    await finish(agent, turn, spec);
    rmSync(baton.path(path));
  };
  expect(await supervise(baton, { build, attempts: 1 })).toEqual(["build 1 stepped aside", "build 1 done"]);
  expect(stuckLines(baton)).toEqual([expect.stringMatching(/^T1 cannot go on/)]);
});

test("a task that cannot be taken is reported with the reason", async () => {
  const { baton } = await start();
  git(baton, "branch", "baton");
  const stop = new AbortController();
  const runs = supervise(baton, { build: finish, signal: stop.signal });
  await eventually(() => stuckLines(baton)).toEqual([expect.stringContaining("the branch baton")]);
  stop.abort();
  expect((await runs)[0]).toBe("build 1 stopped");
});

test("outside any project, one build serves them all, through the server that runs or through its own", async () => {
  const { baton, web } = await startProjects({ web: {}, gone: {} });
  rmSync(baton.outside.path("gone"), { recursive: true });
  const owner = await baton.connect();
  for (const project of ["workspace", "web"]) {
    await owner.ok("update_plan", { project, tasks: [{ title: "One" }] });
    await owner.ok("checkpoint", { project, summary: "Planned" });
  }
  const all = startBuild(baton, "--once", "--parallel", "1");
  expect(await all.exited, all.output).toBe(1);
  expect(all.output).toContain("gone is not being built");
  expect(all.output.match(/Warning: --command/g)).toHaveLength(1);
  expect(all.output).toContain('Run baton project set web --check "npm test"');
  expect(all.output.match(/(?<=: T1.* run-1 )(starts|\(attempt)/g)).toEqual([
    "starts",
    "(attempt",
    "starts",
    "(attempt",
  ]);
  expect([baton.read("T1.txt"), web.read("T1.txt")]).toEqual(["T1", "T1"]);

  await owner.ok("update_plan", { project: "web", tasks: [{ title: "Two" }] });
  await baton.stop();
  const one = startBuild(baton, "--once", "--project", "web");
  expect(await one.exited, one.output).toBe(0);
  expect([one.output.includes("Started a server"), web.read("T2.txt")]).toEqual([true, "T2"]);
});
