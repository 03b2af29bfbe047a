import { expect, test } from "vitest";
import { isLeftToOwner } from "../../../src/cli/build/attempts.js";
import { settle } from "../../../src/cli/build/settle.js";
import { Watch } from "../../../src/cli/build/watch.js";
import { eventually, isRunning, notesOf, startBuild } from "../../cli/build/building.js";
import { DONE, GATE, isolate, REVIEW, started, startLanding, write } from "../../project/landing/landing.js";
import { filesIn, git, idsOf, LEASE, startTeam } from "../../project/team.js";
import { startBaton } from "../../support/baton.js";
import { cleanUp } from "../../support/clean-up.js";
import type { Site } from "../../support/site.js";
import { act, view } from "./owner.js";

const boardOf = async (site: Site, query = "") => (await view(site, `board${query}`)).json;
const taskOf = async (site: Site, id: string) => (await view(site, `task?id=${id}`)).json;
const needsOf = async (site: Site) => (await boardOf(site)).needs.items;
const accept = (site: Site, id: string, seen: object) =>
  act(site, "update_plan", { tasks: [{ id, status: "done" }], seen });
const titled = (...titles: string[]) => titles.map((title) => ({ title }));

test("what needs the owner is listed once, the most urgent first, with who and why", async () => {
  const tasks = [{ title: "Lapse", assignee: "builder-1" }, ...titled("Block", "Submit", "Ask", "Rest")];
  const { baton, clock, first, second } = await startTeam({ tasks });
  await first.ok("claim_task", { taskId: "T1" });
  await first.ok("write_file", write("half.txt"));
  await second.ok("checkpoint", { taskId: "T2", summary: "No API key", status: "blocked" });
  await second.ok("checkpoint", { taskId: "T3", ...REVIEW });
  await second.ok("checkpoint", { taskId: "T4", summary: "Unsure", status: "blocked" });
  await second.ok("ask", { taskId: "T4", question: "Which?", options: ["This", "That"] });
  await second.ok("ask", { to: "planner", question: "Not for the owner" });
  clock.advance(LEASE + 1_000);

  const { needs, columns, agents } = await boardOf(baton);
  expect(needs.items).toMatchObject([
    { kind: "question", id: "Q1", by: "builder-2", question: { options: ["This", "That"] }, task: { title: "Ask" } },
    { kind: "review", id: "T3", by: "builder-2", text: "Have a look" },
    { kind: "blocked", id: "T2", by: "builder-2", text: "No API key" },
    { kind: "stopped", id: "T1", by: "builder-1", work: { files: { items: ["half.txt"] } } },
  ]);
  expect(columns.todo.items[0]).toMatchObject({ id: "T1", leftBy: "builder-1" });
  expect(agents[0]).toMatchObject({ name: "builder-1", state: "stopped" });

  await act(baton, "free_task", { taskId: "T1", unassign: true, seen: needs.items[3].versions });
  expect(idsOf(await needsOf(baton))).toEqual(["Q1", "T3", "T2"]);
  expect((await second.ok("claim_task")).leftBehind).toMatchObject({ by: "builder-1", files: ["half.txt"] });
});

test("only the work that was shown is accepted", async () => {
  const { baton, planner, first, repo, task } = await startLanding({ tasks: [{ title: "One", files: ["a.txt"] }] });
  const set = (fields: object) => planner.ok("update_plan", { tasks: [{ id: "T1", ...fields }] });
  await first.ok("claim_task");
  await first.ok("write_file", write("a.txt"));
  await first.ok("checkpoint", REVIEW);
  baton.inside.project.projectCheck.command = "exit 0";

  const changes = {
    dropped: () => set({ status: "dropped" }),
    "given a note": () => set({ note: "Wait" }),
    "edited on disk": async () => baton.write({ "a.txt": "by hand\n" }),
    "added to": () => first.ok("checkpoint", { taskId: "T1", summary: "More" }),
    "committed to with git": async () => {
      baton.write({ "a.txt": "with git\n" });
      repo.git("commit", "-m", "More\n\nTask: T1", "a.txt");
    },
  };
  for (const [name, change] of Object.entries(changes)) {
    const { versions } = await taskOf(baton, "T1");
    await change();
    expect((await accept(baton, "T1", versions)).json.error?.code, name).toBe("CONFLICT");
    expect((await task("T1")).status, name).not.toBe("done");
    if (name === "dropped") await set({ status: "review" });
  }
  const { json } = await accept(baton, "T1", (await taskOf(baton, "T1")).versions);
  expect([json.notes, json.warnings, (await task("T1")).status]).toEqual([[], [], "done"]);
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("an acceptance that is being checked takes in no later edit, and its failure comes back to the owner", async () => {
  const tasks = [{ title: "One", files: ["a.txt"], status: "review" }];
  const { baton, first, signals, task } = await startLanding({ tasks, check: GATE, env: { RUN_WAIT_SECONDS: "1" } });
  const [shown] = await needsOf(baton);
  expect((await accept(baton, "T1", shown.versions)).json.isQueued).toBe(true);
  await started(signals);
  expect(await boardOf(baton)).toMatchObject({ needs: { total: 0 }, landings: [{ taskId: "T1", title: "One" }] });

  await first.ok("write_file", write("a.txt"));
  signals.write({ go: "" });
  await eventually(() => needsOf(baton)).toMatchObject([
    { kind: "review", failure: expect.stringContaining("the work of T1") },
  ]);
  expect((await task("T1")).status).toBe("review");
});

test("each check's output is kept, and a failed landing needs the owner until the task moves", async () => {
  const tasks = [{ title: "One", check: "echo fine" }];
  const { baton, first } = await startLanding({ tasks, check: "echo looking && cat b.txt" });
  await isolate(first);
  await first.ok("write_file", write("a.txt"));
  await first.fails("checkpoint", DONE);
  expect(await needsOf(baton)).toMatchObject([{ kind: "landing", by: "builder-1" }]);
  expect((await taskOf(baton, "T1")).lastLanding).toMatchObject({
    failure: expect.stringContaining("The project's check failed"),
    checks: [
      { command: "echo fine", exitCode: 0, output: "fine" },
      { exitCode: 1, output: expect.stringContaining("looking") },
    ],
  });

  await first.ok("write_file", write("b.txt", "found\n"));
  await first.ok("checkpoint", REVIEW);
  const [review] = await needsOf(baton);
  expect([review.kind, review.failure]).toEqual(["review", undefined]);
  expect((await taskOf(baton, "T1")).lastLanding.checks[1].output).toContain("found");
  expect((await accept(baton, "T1", review.versions)).json.warnings).toEqual([]);
  expect(baton.read("b.txt")).toBe("found\n");
});

test("an edit is refused only where the same thing has changed, and each is committed under its owner's name", async () => {
  const { baton, planner, first, task } = await startTeam({ tasks: titled("One") });
  const ada = { authorization: `Bearer ${await baton.token({ name: "ada", role: "owner" })}` };
  await first.ok("ask", { question: "Which?" });
  await first.ok("write_file", write("draft.txt"));
  const versions = { ...(await boardOf(baton)).versions, ...(await taskOf(baton, "T1")).versions };
  Object.assign(versions, (await needsOf(baton))[0].versions);
  const edit = (subject: string, request: object) =>
    act(baton, "update_plan", { ...request, seen: { [subject]: versions[subject] } }, ada);

  const clashes = {
    goal: (text: string) => ({ goal: text }),
    blueprint: (text: string) => ({ blueprint: text }),
    directives: (text: string) => ({ directives: text }),
    Q1: (text: string) => ({ answers: [{ id: "Q1", text }] }),
    "T1.details": (text: string) => ({ tasks: [{ id: "T1", details: text }] }),
  };
  for (const [subject, request] of Object.entries(clashes)) {
    await planner.ok("update_plan", request("Theirs"));
    expect((await edit(subject, request("Mine"))).json.error.details).toEqual({ changed: [subject] });
  }
  expect(baton.read("PLAN_LOG.md") + baton.read("PROJECT_STATE.md")).not.toContain("Mine");

  await edit("T1.title", { tasks: [{ id: "T1", title: "Uno", note: "Renamed" }], directives: "Be brief" });
  expect(await task("T1")).toMatchObject({ title: "Uno", details: "Theirs", notes: [{ author: "ada@dashboard" }] });
  expect(git(baton, "log", "-1", "--format=%s")).toBe("Leave a directive, edit T1");
  expect(git(baton, "status", "--porcelain")).toBe("?? draft.txt");

  const result = await planner.ok("update_plan", { agent: "ada@dashboard", directives: "Ramble" });
  expect(result.notes.join()).toContain("A person's directive");
  expect((await boardOf(baton)).directives).toMatchObject([
    { from: "agent/ada@dashboard", isOwners: false },
    { from: "ada@dashboard", text: "Be brief", isOwners: true },
  ]);
});

test("a task says what it waits for, and can be put before another", async () => {
  const tasks = [
    { id: "holder", title: "Holder", files: ["a.txt"] },
    { title: "Rival", files: ["a.txt"] },
    { title: "Later", dependsOn: ["holder"] },
    { title: "Fourth", details: "Two\n\nparts" },
    { title: "Fifth", note: "Mind the gap" },
  ];
  const { baton, first, second } = await startTeam({ tasks });
  await first.ok("claim_task");
  expect((await boardOf(baton)).columns.todo.items).toMatchObject([
    { id: "T4", waits: [] },
    { id: "T5" },
    { id: "T2", waits: [{ on: "files", id: "T1", title: "Holder" }] },
    { id: "T3", waits: [{ on: "dependency", id: "T1", title: "Holder" }] },
  ]);
  expect(idsOf((await boardOf(baton, "?filter=GAP")).columns.todo.items)).toEqual(["T5"]);

  const before = baton.read("PLAN_LOG.md");
  expect((await taskOf(baton, "T5")).follows).toMatchObject({ id: "T4" });
  await act(baton, "update_plan", { move: { id: "T5", before: "T4" } });
  expect(baton.read("PLAN_LOG.md").split("\n").toSorted()).toEqual(before.split("\n").toSorted());
  expect((await second.ok("claim_task")).task).toMatchObject({ id: "T5", notes: [{ text: "Mind the gap" }] });
});

test("a task moves between levels of a list with its own lines, and keeps their endings", async () => {
  const lines = ["- A group", "  - [ ] Task 2: Inner", "- [ ] Task 3: Last", "  - **Priority**: 2", ""];
  const baton = await startBaton({ files: { "PLAN_LOG.md": ["## Objectives", "", ...lines].join("\r\n") } });
  expect((await act(baton, "update_plan", { move: { id: "T2", before: "T2" } })).status).toBe(409);
  await act(baton, "update_plan", { move: { id: "T3", before: "T2" } });
  expect(baton.read("PLAN_LOG.md")).toContain([lines[0], `  ${lines[2]}`, `  ${lines[3]}`, lines[1], ""].join("\r\n"));
});

test("what was finished last comes first", async () => {
  const { baton, planner, first } = await startTeam({ tasks: titled("One", "Two", "Three") });
  await planner.ok("update_plan", { tasks: [{ id: "T2", status: "done" }] });
  await first.ok("checkpoint", { taskId: "T3", ...DONE });
  await accept(baton, "T1", {});
  expect(idsOf((await boardOf(baton)).columns.done.items)).toEqual(["T1", "T3", "T2"]);
});

test("each agent has one card with its own last call, however many calls another makes", async () => {
  const { baton, planner } = await startTeam({ tasks: titled("One", "Two"), files: { "a.txt": "a" } });
  const [one, two] = [await baton.connect(), await baton.connect()];
  const labels = [(await one.ok("claim_task")).agent, (await two.ok("claim_task")).agent];
  await one.ok("read_file", { path: "a.txt" });
  await two.ok("list_files");
  const caller = { principal: { name: "busy", role: "reader" } } as const;
  const call = { caller, tool: "search", paths: [], outcome: "ok", durationMs: 1, replyBytes: 1 } as const;
  for (let made = 0; made < 2_500; made++) baton.inside.audit.noteCall({ ...call, time: Date.now() });
  baton.inside.audit.noteCall({ ...call, project: "another", tool: "resume", time: Date.now() });

  const cards = async () => (await boardOf(baton)).agents.map(({ name, lastCall }) => [name, lastCall?.tool]);
  const known = [
    [labels[0], "read_file"],
    [labels[1], "list_files"],
    ["busy", "search"],
  ];
  expect(await cards()).toEqual([...known, ["planner", "update_plan"]]);
  await planner.ok("resume");
  expect(await cards()).toEqual([...known, ["planner", "resume"]]);
});

test("a task is taken back as it was previewed, and a checkpoint shows only its own work", async () => {
  const { baton, first } = await startTeam({ tasks: titled("One") });
  const preview = async () => (await act(baton, "take_back", { taskId: "T1", dryRun: true })).json.preview;
  await first.ok("claim_task");
  await first.ok("write_file", write("a.txt"));
  await first.ok("checkpoint", REVIEW);
  const early = await preview();
  await first.ok("write_file", write("b.txt"));
  await first.ok("checkpoint", { taskId: "T1", ...DONE });
  await first.ok("checkpoint", { summary: "Only words" });
  expect((await view(baton, "checkpoint?id=CP-002")).json.diff).toMatch(/^(?!.*a\.txt).*\+\+\+ b\/b\.txt/s);
  expect((await view(baton, "checkpoint?id=CP-003")).json.diff).toBe("");

  expect((await act(baton, "take_back", { taskId: "T1", seen: early.versions })).status).toBe(409);
  const { versions, ...shown } = await preview();
  expect(shown).toMatchObject({
    commits: [{ subject: "Have a look" }, { subject: "Finished" }],
    files: { items: ["a.txt", "b.txt"] },
  });
  const { commit, notes } = (await act(baton, "take_back", { taskId: "T1", seen: versions })).json;
  expect(notes[0]).toMatch(/^Committed as \w{10}, .* until you reopen it\.$/);
  expect(filesIn(baton, commit)).toEqual(["a.txt", "b.txt"]);
  expect([baton.exists("a.txt"), baton.exists("b.txt")]).toEqual([false, false]);
});

test("a preview says that its diff is cut, and a diff what it leaves out", async () => {
  const { baton, first } = await startTeam({ tasks: [{ title: "Long" }] });
  await first.ok("claim_task");
  await first.ok("write_file", write("long.txt", `${"x".repeat(3_000)}\n${"line\n".repeat(9_000)}`));
  await first.ok("checkpoint", DONE);
  expect((await act(baton, "take_back", { taskId: "T1", dryRun: true })).json.preview.diffTruncated).toBe(true);
  expect((await view(baton, "checkpoint?id=CP-001")).json.notes.join()).toContain("1 line cut");
});

test("a blueprint within its limit is taken in any script, and a larger request is told its own limit", async () => {
  const { baton } = await startTeam({ tasks: [{ title: "One" }] });
  const send = (length: number) => act(baton, "update_plan", { blueprint: "字".repeat(length) });
  expect((await send(90_000)).status).toBe(200);
  expect(JSON.stringify((await send(400_000)).json)).toContain("may have 1 MiB");
});

test("Stop ends a builder and keeps its work, and no other starts", async () => {
  const details = "write(); console.log(String.fromCharCode(27) + '[1mat work'); await hang()";
  const { baton, task } = await startTeam({ tasks: [{ title: "Build", details }] });
  const build = startBuild(baton, "--once");
  await eventually(async () => (await view(baton, "run?id=1")).json.log).toBe("at work\n");
  expect(await boardOf(baton)).toMatchObject({ needs: { total: 0 }, agents: [{ name: "planner" }] });

  expect((await act(baton, "stop_run", { id: 1 })).status).toBe(200);
  await build.exited;
  expect(notesOf(baton, "T1").map(({ pid }) => isRunning(pid))).toEqual([false]);
  expect((await task("T1")).status).toBe("blocked");
  expect(await taskOf(baton, "T1")).toMatchObject({
    runs: [{ stoppedBy: "dashboard" }],
    work: { files: { items: ["T1.txt"] } },
  });
  expect((await act(baton, "stop_run", { id: 1 })).status).toBe(409);
});

test("Stop reaches a reviewer's watcher through its row, and leaves the review to the owner", async () => {
  const { baton } = await startTeam({ tasks: [{ title: "One", status: "review" }] });
  const { project } = baton.inside;
  const watcher = await project.runs.addWatcher(true);
  cleanUp(() => watcher.remove());
  const fields = { taskId: "T1", client: "test", attempt: 1, watcher: watcher.name, entries: 0 };
  const { run } = project.runs.begin({ ...fields, job: "review" })!;
  const shared = { hindrance: async () => undefined, stopping: new AbortController().signal };
  const client = { process: { reported: {} }, log: { save() {} }, limits: { timeoutMs: Infinity } };
  const watching = new Watch({ ...shared, ...client, project, serverPid: process.pid } as any, run).untilEnd();
  expect(await needsOf(baton)).toEqual([]);

  await act(baton, "stop_run", { id: run.id });
  await settle(baton.inside, run, { ...shared, ending: await watching, logEnd: "", attempts: 2, mayStepAside: false });
  const board = await project.board();
  expect(isLeftToOwner(board, board.demand("T1"), project.runs.of("T1"))).toBe(true);
  expect(await needsOf(baton)).toMatchObject([{ kind: "review", id: "T1" }]);
});

test("a run that failed or lost its watcher needs the owner until someone sees to its task", async () => {
  const { baton, clock } = await startTeam({ tasks: titled("One", "Two") });
  const { runs } = baton.inside.project;
  const watcher = await runs.addWatcher(false);
  const [failing, orphan] = ["T1", "T2"].map(
    (taskId) => runs.begin({ job: "build", taskId, client: "test", attempt: 1, watcher: watcher.name })!.run,
  );
  await runs.end(runs.update(failing, { cost: 1.5 }), { outcome: "failed", reason: "It stalled." });
  runs.update(orphan, { cost: 0.25 });
  expect(await needsOf(baton)).toMatchObject([{ kind: "run", id: "T1", text: "It stalled.", runId: failing.id }]);

  await watcher.remove();
  clock.advance(2_000);
  await act(baton, "update_plan", { tasks: [{ id: "T1", note: "Try the other way" }] });
  expect(await boardOf(baton)).toMatchObject({
    needs: { items: [{ kind: "run", id: "T2", text: "Its baton build was killed." }] },
    cost: 1.75,
  });
});
