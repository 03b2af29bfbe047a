// `baton build` with a scripted command. These start many processes, and wait for real time to pass.
import { expect, test } from "vitest";
import { eventually, isRunning, landedTasks, notesOf, startBuild } from "../cli/build/building.js";
import { commitAll, git, startTeam } from "../project/team.js";
import { act } from "../server/dashboard/owner.js";
import { spawnBaton } from "../support/baton.js";
import { statusWith } from "../support/sign-in.js";

const files = { "a.txt": "one\n" };
const start = (tasks: object[], env = {}) => startTeam({ files, tasks, env });
const started = async (site, taskId: string, runs = 1) => {
  await eventually(() => notesOf(site, taskId).filter(({ prompt }) => prompt).length).toBe(runs);
  return notesOf(site, taskId).findLast(({ prompt }) => prompt);
};
const statusOf = async (site) => JSON.parse((await site.command("status", "--json")).stdout);

test(
  "two builds land each of 100 tasks once, 8 at a time and in order, and leave nothing behind",
  { timeout: 400_000 },
  async () => {
    const tasks = Array.from({ length: 100 }, (_, index) => ({
      id: `n${index}`,
      title: `Job ${index}`,
      dependsOn: index < 10 ? [] : [`n${index - 10}`],
    }));
    const { baton, planner } = await start([...tasks, { title: "Not ours", assignee: "designer" }]);
    const builds = [1, 2].map(() => startBuild(baton, "--parallel", "4", "--once"));
    expect(await Promise.all(builds.map(({ exited }) => exited)), builds[0].output + builds[1].output).toEqual([0, 0]);

    expect((await planner.ok("resume")).counts).toMatchObject({ done: 100, todo: 1 });
    const landed = landedTasks(baton);
    expect([landed.length, new Set(landed).size]).toEqual([100, 100]);
    for (let number = 11; number <= 100; number++)
      expect(landed.indexOf(`T${number - 10}`)).toBeLessThan(landed.indexOf(`T${number}`));
    const runs = landed.flatMap((taskId) => notesOf(baton, taskId));
    expect([runs.length, runs.filter(({ pid }) => isRunning(pid))]).toEqual([100, []]);
    for (const { token } of runs) expect(await statusWith(baton, token)).toBe(401);
    expect([
      git(baton, "worktree", "list").trim().split("\n").length,
      git(baton, "branch", "--list", "baton/*").trim(),
    ]).toEqual([1, ""]);
    expect(builds[0].output).toMatch(/runs on \d+ tasks in .*\n {2}T\d+ +Job \d+ +done +1 run/);
  },
);

test("a run that fails keeps its work for the next, and the last one blocks its task with the log's end", async () => {
  const daemon = `note({ daemon: spawn("sleep", ["600"], { detached: true, stdio: "ignore" }).pid })`;
  const { baton, planner, task } = await start(
    [
      { title: "Crashes once", details: `if (turn === 1) { write(); ${daemon}; process.exit(3) } await finish()` },
      {
        title: "Fails its check",
        details: `write("bad"); await finish(); console.log("Gave up", process.env.BATON_TOKEN, process.env.MY_KEY, "postgres://me:p@ss@db:5432/x")`,
      },
      { title: "Floods", details: `for (;; await sleep(10)) console.log("x".repeat(20_000))` },
    ],
    { MY_KEY: "of-the-operator", PROJECT_CHECK: "test ! -e bad || { echo Bad is there; exit 1; }" },
  );
  baton.inside.project.projectCheck.command = baton.env.PROJECT_CHECK;
  await planner.ok("record_decision", { title: "Cents", context: "Floats", decision: "Use integers" });
  await planner.ok("update_plan", { handoffTo: "builder", directives: "No new packages" });
  const build = startBuild(baton, "--parallel", "3", "--once", "--timeout", "6s");
  expect(await build.exited, build.output).toBe(1);

  expect(await task("T1")).toMatchObject({ status: "done", verified: true });
  const [, { daemon: pid }, { prompt }] = notesOf(baton, "T1");
  expect([baton.read("T1.txt"), isRunning(pid)]).toEqual(["T1", false]);
  expect(prompt).toMatch(/No new packages.*Use integers.*What went wrong last time: It ended with exit code 3/s);

  expect(notesOf(baton, "T2")[1].prompt).toMatch(/What went wrong last time:.*CHECK_FAILED.*Bad is there/s);
  const { status, notes } = await task("T2");
  expect([status, ...notes.slice(-2).map(({ text }) => text)]).toEqual([
    "blocked",
    expect.stringMatching(
      /Bad is there.*The end of its log:\nGave up \[secret\] \[secret\] postgres:\/\/me:\[secret\]@db:5432\/x$/s,
    ),
    expect.stringMatching(/^Blocked: 2 attempts failed\. CHECK_FAILED: .* It ended with exit code 0/),
  ]);
  expect(notes.at(-2).text.match(/CHECK_FAILED/g)).toHaveLength(1);
  expect(git(baton, "show", "baton/T2:bad").trim()).toBe("T2");

  const flood = (await statusOf(baton)).runs.find(({ taskId }) => taskId === "T3");
  expect(flood).toMatchObject({ outcome: "failed", reason: "It passed its time of 6s.", attempt: 2 });
  expect(baton.outside.read(flood.log.slice(baton.outside.root.length + 1)).length).toBeLessThanOrEqual(500_000);

  await planner.ok("update_plan", {
    tasks: [{ id: "T2", status: "todo", details: `fs.rmSync("bad"); write(); await finish()` }],
  });
  const again = startBuild(baton, "--once");
  expect([await again.exited, again.output]).toEqual([0, expect.stringContaining("attempt 1 of 2")]);
});

test("a question, a rate limit and a landing that steps aside use no attempt, and a stall does", async () => {
  const asks = `if (turn === 1) { write(); await call("ask", { question: "Red?" }); for (;;) await call("wait_for_handoff") } await finish()`;
  const { baton, planner, task } = await start(
    [
      { title: "Asks", details: asks },
      { title: "Steps aside", details: `write("a.txt"); await finish()` },
      { title: "Meets a limit", details: `if (turn === 1) process.exit(75); write(); await finish()` },
      { title: "Stalls", details: "await hang()" },
    ],
    { LEASE_SECONDS: "5" },
  );
  baton.write({ "a.txt": "A person's edit" });
  const build = startBuild(baton, "--parallel", "1", "--attempts", "1");

  await eventually(async () => (await task("T4")).status).toBe("blocked");
  expect((await task("T4")).notes.at(-1).text).toContain("It stalled");
  expect(["T1", "T2", "T3"].map((taskId) => notesOf(baton, taskId).length)).toEqual([1, 1, 2]);
  git(baton, "checkout", "a.txt");
  await planner.ok("update_plan", { answers: [{ id: "Q1", text: "No, blue" }] });
  await eventually(async () => (await planner.ok("resume")).counts.done).toBe(3);
  expect(notesOf(baton, "T1")[1].prompt).toContain("Answered by planner: No, blue");
  expect([baton.read("T1.txt"), baton.read("a.txt")]).toEqual(["T1", "T2"]);
  expect(build.output).toMatch(/T2: run-2 .* stepped aside/);
});

test("the pause, Ctrl-C and a kill of the build or the server stop a run, and its work goes on", async () => {
  const baton = await spawnBaton({ files });
  commitAll(baton);
  const planner = await baton.connect({ agent: "planner", era: 2026 });
  const details = "write(`${turn}.txt`); await (turn < 5 ? hang() : finish())";
  await planner.ok("update_plan", { tasks: [{ title: "Long", details }] });
  const stopsRun = async (turn: number, stop: () => unknown) => {
    const { pid, folder } = await started(baton, "T1", turn);
    await eventually(() => baton.outside.exists(`${folder.slice(baton.outside.root.length + 1)}/${turn}.txt`)).toBe(
      true,
    );
    await stop();
    await eventually(() => isRunning(pid)).toBe(false);
  };

  let build = startBuild(baton, "--attempts", "1");
  await stopsRun(1, () => act(baton, "pause", { paused: true }));
  await act(baton, "pause", { paused: false });
  await stopsRun(2, () => build.child.kill("SIGINT"));
  expect(await build.exited).toBe(0);
  expect(git(baton, "show", "baton/T1:2.txt").trim()).toBe("T1");
  expect((await planner.ok("resume")).counts.ready).toBe(1);

  build = startBuild(baton, "--attempts", "1");
  await stopsRun(3, async () => {
    expect((await baton.command("status")).stdout).toMatch(/Runs\n.*paused.*\n.*\n {2}T1 +run-3 +attempt 1 /);
    build.child.kill("SIGKILL");
  });
  expect(await statusWith(baton, notesOf(baton, "T1")[2].token)).toBe(401);

  build = startBuild(baton, "--attempts", "1", "--once");
  await stopsRun(4, () => baton.kill());
  expect([await build.exited, build.output]).toEqual([0, expect.stringMatching(/Using the server.*Started a server/s)]);
  expect(Object.keys(baton.tree()).filter((name) => /^\d/.test(name))).toHaveLength(5);
});

test("with --ask only an approved task starts, and the start says what cannot be verified", async () => {
  const { baton } = await start([{ title: "Wanted", check: "true" }, { title: "Unwanted" }]);
  await baton.stop();
  const build = startBuild(baton, "--ask", "--once");
  build.child.stdin.end("y\nn\n");

  expect(await build.exited, build.output).toBe(0);
  expect(landedTasks(baton)).toEqual(["T1"]);
  expect(build.output).toMatch(
    /Started a server.*cannot be verified: T2\..*own check: T1\. Set TOOLSETS.*Wanted.*build T1\?.*build T2\?/s,
  );
  expect(build.output.match(/Warning: --command/g)).toHaveLength(1);
});

test("a command that is not there ends the build, and another repository is never built in its place", async () => {
  const { baton, task } = await start([{ title: "One" }]);
  const missing = await baton.command("build", "--command", "no-such-builder");
  expect([missing.exitCode, missing.stderr]).toEqual([1, expect.stringMatching(/did not start: .*no-such-builder/)]);
  expect(await task("T1")).toMatchObject({ ready: true, notes: [] });

  delete baton.env.WORKSPACE_ROOT;
  baton.cwd = baton.outside.write({ "other/.git/": "" }).path("other");
  expect((await baton.command("build", "--command", "true", "--once")).stderr).toContain("other has no plan");
});
