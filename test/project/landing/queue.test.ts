import { chmodSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import { spawnBaton } from "../../support/baton.js";
import { temporaryFolder } from "../../support/folder.js";
import { needsPosix } from "../../support/programs.js";
import { needsSandbox } from "../../support/sandbox.js";
import { commitAll } from "../team.js";
import { DONE, GATE, notesOf, REVIEW, settled, started, startLanding, write } from "./landing.js";

beforeEach(needsPosix);

const two = (check?: string) => [
  { title: "One", files: ["a.js"], check },
  { title: "Two", files: ["b.js"], check },
];

async function bothClaim({ first, second }) {
  await first.ok("claim_task", { taskId: "T1" });
  await second.ok("claim_task", { taskId: "T2" });
}

test("work that needs another's uncommitted file fails, naming it, and lands after it", async () => {
  const team = await startLanding({ tasks: [two()[0], two("node b.js")[1]] });
  const { first, second, repo, task } = team;
  await bothClaim(team);
  await first.ok("write_file", write("a.js", "exports.a = 1;\n"));
  await second.ok("write_file", write("b.js", "require('./a.js');\n"));

  const before = repo.head();
  const error = await second.fails("checkpoint", DONE);
  expect(error).toMatchObject({ code: "CHECK_FAILED", message: expect.stringMatching(/absent: a\.js/) });
  expect(repo.head()).toBe(before);

  await first.ok("checkpoint", DONE);
  const { commit } = await second.ok("checkpoint", DONE);
  expect(await task("T2")).toMatchObject({ status: "done", verified: true, verifiedCommit: commit });
  expect(repo.git("log", "-1", "--format=%(trailers:key=Verified,valueonly)", commit)).toContain("node b.js");
});

test("another's half-done edit does not fail sound work", async () => {
  const team = await startLanding({ files: { "a.js": "1;\n" }, tasks: two(), check: "node a.js && node b.js" });
  await bothClaim(team);
  await team.first.ok("write_file", write("a.js", "throw 1;\n"));
  await team.second.ok("write_file", write("b.js", "2;\n"));
  expect((await team.second.ok("checkpoint", DONE)).committed).toEqual(["b.js"]);
  expect((await team.task("T2")).verified).toBe(true);
  expect(team.repo.status()).toEqual([" M a.js"]);
});

test("landings take turns, say their place, and are joined by the same call", async () => {
  const team = await startLanding({ tasks: two(), check: GATE, env: { RUN_WAIT_SECONDS: "1" } });
  const { baton, planner, first, second, signals, task } = team;
  await bothClaim(team);
  await first.ok("write_file", write("a.js"));
  await second.ok("write_file", write("b.js"));

  expect(await first.fails("checkpoint", DONE)).toMatchObject({ code: "TIMEOUT", details: { place: 1 } });
  expect((await second.fails("checkpoint", DONE)).message).toContain("number 2 in the landing queue, after T1");
  expect((await planner.ok("resume")).landings).toEqual([
    { taskId: "T1", agent: "builder-1" },
    { taskId: "T2", agent: "builder-2" },
  ]);
  expect((await baton.command("status")).stdout).toMatch(/T1 by builder-1, being checked\s+T2 by builder-2, waiting/);
  await planner.ok("write_file", write("notes.md"));

  signals.write({ go: "" });
  await expect.poll(async () => (await task("T2")).status, { timeout: 60_000 }).toBe("done");
  expect(await settled(first, "checkpoint", { ...DONE, summary: "In other words" })).toMatchObject({
    id: "CP-001",
    committed: ["a.js"],
  });
  expect(await settled(second, "checkpoint", DONE)).toMatchObject({ id: "CP-002", committed: ["b.js"] });
  expect([signals.read("runs"), (await planner.ok("resume")).landings]).toEqual(["run\nrun\n", []]);
});

test("when the branch moves under a check it runs again, and other commits wait for it", async () => {
  const check = `${GATE}; rm "$SIGNALS/go"; ls >> "$SIGNALS/saw"`;
  const team = await startLanding({ tasks: two(), check, env: { RUN_WAIT_SECONDS: "1" } });
  const { first, second, signals, repo } = team;
  await bothClaim(team);
  await first.ok("write_file", write("a.js"));
  const landing = settled(first, "checkpoint", DONE);
  await started(signals);
  await second.ok("write_file", write("b.js"));
  await second.ok("git_commit", { message: "Meanwhile", paths: ["b.js"] });
  signals.write({ go: "" });

  await started(signals, 2);
  await second.ok("write_file", write("b.js", "later\n"));
  for (const [tool, args] of [
    ["git_commit", { message: "Again" }],
    ["checkpoint", { summary: "Again" }],
  ] as const) {
    expect((await second.fails(tool, args)).message).toContain("Commits wait while T1 is checked");
  }
  signals.write({ go: "" });
  const { commit } = await landing;
  expect(repo.tracked(commit)).toEqual(expect.arrayContaining(["a.js", "b.js"]));
  expect(signals.read("saw")).toMatch(/b\.js\n$/);
});

test("a person's commit in the last moment has the check run again", async () => {
  const { baton, first, signals, repo } = await startLanding({ tasks: two(), check: 'echo run >> "$SIGNALS/runs"' });
  let byHand;
  baton.inside.project.workingCopy.git.beforeCommit(async () => {
    if (byHand !== undefined) return [];
    repo.write({ "mine.txt": "mine" }).git("add", "mine.txt");
    byHand = repo.git("commit", "--message", "By hand");
    return [];
  });
  await first.ok("claim_task", { taskId: "T1" });
  await first.ok("write_file", write("a.js"));
  const { commit } = await first.ok("checkpoint", DONE);
  expect(repo.tracked(commit)).toEqual(expect.arrayContaining(["a.js", "mine.txt"]));
  expect(signals.read("runs")).toContain("run\nrun\n");
});

test("a branch that moves under every check is a CONFLICT to retry", async () => {
  const check =
    'cd "$(cat "$SIGNALS/root")" && date +%N >> moved && git add moved && git -c user.name=P -c user.email=p@example.com commit -qm Moved';
  const { baton, first, signals, task } = await startLanding({ tasks: two(), check });
  signals.write({ root: baton.root });
  await first.ok("claim_task");
  await first.ok("write_file", write("a.js"));
  expect(await first.fails("checkpoint", DONE)).toMatchObject({ code: "CONFLICT", retryable: true });
  expect([(await task("T1")).status, baton.read("moved").trim().split("\n").length]).toEqual(["in_progress", 3]);
});

test("the same call after an edit stops the check of the old files, and checks the new", async () => {
  const check = `grep -q mended a.js || { ${GATE}; }`;
  const { first, repo } = await startLanding({ tasks: two(), check, env: { RUN_WAIT_SECONDS: "1" } });
  await first.ok("claim_task");
  await first.ok("write_file", write("a.js"));
  await first.fails("checkpoint", DONE);
  await first.ok("write_file", write("a.js", "mended\n"));
  expect(repo.git("show", `${(await settled(first, "checkpoint", DONE)).commit}:a.js`)).toBe("mended");
});

test("a task that is blocked while its check runs does not land", async () => {
  const { planner, first, signals, task } = await startLanding({ tasks: two(), check: GATE });
  await first.ok("claim_task");
  const landing = first.fails("checkpoint", DONE);
  await started(signals);
  await planner.ok("claim_task", { taskId: "T1", release: true, takeOver: true });
  await planner.ok("update_plan", { tasks: [{ id: "T1", status: "blocked" }] });
  signals.write({ go: "" });
  expect([(await landing).code, (await task("T1")).status]).toEqual(["CONFLICT", "blocked"]);
});

test("a check that hangs is stopped, and the queue goes on", async () => {
  const tasks = [two("sleep 600")[0], two("true")[1]];
  const team = await startLanding({ tasks, env: { CHECK_SECONDS: "1" } });
  await bothClaim(team);
  const [hung, next] = await Promise.all([team.first.fails("checkpoint", DONE), team.second.ok("checkpoint", DONE)]);
  expect(hung).toMatchObject({ code: "CHECK_FAILED", message: expect.stringContaining("time limit") });
  expect(next.status).toBe("done");
});

test("a check that passes only on a second try is recorded as flaky", async () => {
  const check = 'test ! -e a.js || test -e "$SIGNALS/tried" || { touch "$SIGNALS/tried"; false; }';
  const { first, task } = await startLanding({ tasks: two(), check });
  await first.ok("claim_task");
  await first.ok("write_file", write("a.js"));
  expect((await first.fails("checkpoint", DONE)).message).not.toContain("already fails");
  await first.ok("checkpoint", DONE);
  expect(notesOf(await task("T1"))).toContain("flaky");
});

test("a check that fails on the tip says since when, and work that mends it lands", async () => {
  const team = await startLanding({ tasks: two(), check: "test ! -e broken" });
  const { first, second, repo } = team;
  await bothClaim(team);
  await first.ok("write_file", write("a.js"));
  await first.ok("checkpoint", DONE);
  const culprit = repo.commit("Break it", { broken: "" });
  await second.ok("write_file", write("b.js"));
  expect((await second.fails("checkpoint", DONE)).message).toContain(
    `without this work, since ${culprit.slice(0, 10)} (Break it)`,
  );
  await second.ok("delete_file", { path: "broken", confirm: true });
  expect((await second.ok("checkpoint", DONE)).committed).toEqual(["b.js", "broken"]);
});

test("a failure shows the failing tests ahead of a long log, and only to a builder with all paths", async () => {
  const tests = `const { test } = require("node:test");
    for (let n = 0; n < 600; n++) test("case " + n, () => { if (n === 300) throw new Error("the needle"); });`;
  const { baton, first } = await startLanding({ files: { "a.test.js": tests }, tasks: two(), check: "node --test" });
  const { message } = await first.fails("checkpoint", { ...DONE, taskId: "T1" });
  expect(message.slice(0, 800)).toMatch(/case 300[^]*the needle/);
  const [, processId] = /as (process-\w+)/.exec(message)!;
  expect((await first.call("process", { action: "output", processId })).text).toContain("case 0");

  for (const credential of [{ role: "planner" }, { name: "narrow", paths: ["*.js"] }] as any) {
    const error = await (
      await baton.connect(credential)
    ).fails("update_plan", { tasks: [{ id: "T1", status: "done" }] });
    expect(error.code).toBe("CHECK_FAILED");
    expect(JSON.stringify(error)).not.toMatch(/needle|case 300/);
  }
});

test("what a check changes is named, reaches no commit, and is gone by the next check", async () => {
  const check = "test ! -e junk && grep -q old kept.txt && touch junk && echo new > kept.txt";
  const team = await startLanding({ files: { "kept.txt": "old\n" }, tasks: two(), check });
  await bothClaim(team);
  expect((await team.first.ok("checkpoint", DONE)).notes.join()).toContain("The check changed kept.txt");
  await team.second.ok("checkpoint", DONE);
  expect([team.repo.git("show", "HEAD:kept.txt"), team.repo.status()]).toEqual(["old", []]);
});

test("line ends that a check changes, which a diff overlooks, are gone by the next check too", async (t) => {
  needsSandbox(t);
  const files = { ".gitattributes": "*.csv text eol=crlf\n", "data.csv": "a\r\n" };
  const check = "! grep -qx a data.csv && echo a > data.csv";
  const team = await startLanding({ files, tasks: two(), check, env: { RUN_SANDBOX: undefined } });
  await bothClaim(team);
  for (const builder of [team.first, team.second])
    expect((await builder.ok("checkpoint", DONE)).notes).toEqual([expect.stringContaining("changed data.csv")]);
});

test("the project's check does not see what the task's own check has made", async () => {
  const { first } = await startLanding({ tasks: two("touch generated"), check: "test -e generated" });
  expect((await first.fails("checkpoint", { ...DONE, taskId: "T1" })).message).toMatch(/^The project's check failed/);
});

test("accepting a verified task runs nothing, and update_plan lands one that is not", async () => {
  const team = await startLanding({ tasks: two(), check: 'echo run >> "$SIGNALS/runs"' });
  const { planner, first, second, signals, task } = team;
  await bothClaim(team);
  await first.ok("write_file", write("a.js"));
  const { commit } = await first.ok("checkpoint", REVIEW);
  await planner.ok("update_plan", { tasks: [{ id: "T1", status: "done" }] });
  expect([await task("T1"), signals.read("runs")]).toMatchObject([{ verifiedCommit: commit, status: "done" }, "run\n"]);

  await second.ok("write_file", write("b.js"));
  const update = await second.ok("update_plan", { tasks: [{ id: "T2", status: "done", note: "Easy" }] });
  expect(update).toMatchObject({ changeId: expect.any(String), tasks: [{ status: "done" }] });
  const { verifiedCommit, notes } = await task("T2");
  expect([team.repo.tracked(verifiedCommit), notes]).toMatchObject([
    expect.arrayContaining(["b.js"]),
    [{ text: "Easy" }],
  ]);
});

test("with no single repository a check runs in place, and the record says so", async () => {
  const baton = await spawnBaton({
    files: { "a.txt": "" },
    env: { RUN_SANDBOX: "off" },
    args: ["--check", "test -e a.txt"],
  });
  const client = await baton.connect({ agent: "builder" });
  await client.ok("update_plan", { tasks: [{ title: "One" }] });
  await client.ok("checkpoint", { ...DONE, taskId: "T1" });
  expect((await client.ok("resume", { taskId: "T1" })).task).toMatchObject({ verified: true, verifiedCommit: null });
  expect(baton.read("PLAN_LOG.md")).toContain("in place");
});

test("--check needs no toolset, is kept for every process until --no-check, and needs a sandbox", async () => {
  const baton = await spawnBaton({
    files: { "a.txt": "" },
    env: { RUN_SANDBOX: "off" },
    args: ["--check", "echo no; false"],
  });
  commitAll(baton);
  expect(baton.stdout).toMatch(/Check +echo no; false[^]*no sandbox/);
  const other = await (await spawnBaton({ beside: baton })).connect({ agent: "builder" });
  await other.ok("update_plan", { tasks: [{ title: "One" }] });
  expect((await other.fails("checkpoint", { ...DONE, taskId: "T1" })).code).toBe("CHECK_FAILED");

  const bare = temporaryFolder({ bwrap: "#!/bin/sh\n" });
  chmodSync(bare.path("bwrap"), 0o755);
  const withoutSandbox = { beside: baton, env: { RUN_SANDBOX: undefined, PATH: `${bare.root}:${baton.env.PATH}` } };
  await expect(spawnBaton(withoutSandbox)).rejects.toThrow(/no sandbox to run in[^]*RUN_SANDBOX=off/);
  await spawnBaton({ ...withoutSandbox, args: ["--no-check"] });
  await other.ok("checkpoint", { ...DONE, taskId: "T1" });
});
