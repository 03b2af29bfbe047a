import { expect, test } from "vitest";
import { prepareEmptyWorkspace } from "../../src/project/operations/first-start.js";
import { startBaton } from "../support/baton.js";
import { commitAll, git, idsOf, LEASE, startTeam } from "./team.js";

test("a builder vanishes, and a newcomer takes over from one resume", async () => {
  const { baton, clock, planner, first, second } = await startTeam({ files: { "AGENTS.md": "Be brief." } });
  const third = await baton.connect({ agent: "builder-3", era: 2026 });
  const part = (id: string) => ({
    id,
    title: `Write ${id}`,
    details: `Export ${id}().`,
    files: [`${id}.js`],
    assignee: "Builder",
  });
  await planner.ok("update_plan", {
    goal: "A calculator",
    tasks: [part("add"), part("sub"), part("mul"), { ...part("index"), dependsOn: ["add", "sub", "mul"] }],
  });
  await planner.ok("record_decision", { title: "Modules", context: "c", decision: "Use ES modules." });
  await planner.ok("checkpoint", {
    summary: "Planned",
    phase: "Building",
    handoffTo: "builder",
    directives: "No dependencies.",
  });
  for (const builder of [first, second, third]) {
    const { task } = await builder.ok("claim_task");
    await builder.ok("write_file", { path: task.files[0], content: "// begun\n" });
  }
  await third.ok("checkpoint", { summary: "Integers work. Floats are left." });
  await third.ok("write_file", { path: "mul.test.js", content: "// half\n" });
  await Promise.all([first, second].map((builder) => builder.ok("checkpoint", { summary: "Done", status: "done" })));
  clock.advance(LEASE * 2);

  const newcomer = await baton.connect({ name: "newcomer", era: 2026 });
  const { text, structuredContent } = await newcomer.call("resume");
  expect(structuredContent).toMatchObject({
    goal: "A calculator",
    task: { id: "T3", status: "in_progress", claimedBy: null },
    leftBehind: { by: "builder-3", how: "lease expired", files: ["mul.test.js"] },
    uncommitted: [{ by: "builder-3", files: ["mul.test.js"] }],
    next: "Call claim_task to take T3 (Write mul).",
  });
  for (const form of [text, JSON.stringify(structuredContent)]) {
    for (const fact of [
      "Building",
      "No dependencies.",
      "Export mul().",
      "Floats are left",
      "Use ES modules.",
      "mul.test.js",
      "AGENTS.md",
    ]) {
      expect(form).toContain(fact);
    }
  }
  const { agent } = await newcomer.ok("claim_task");
  expect(await newcomer.ok("checkpoint", { agent, summary: "Floats", status: "done" })).toMatchObject({
    committed: ["mul.test.js"],
    ready: ["T4"],
  });
  await first.ok("claim_task");
  expect((await first.ok("checkpoint", { summary: "Done", status: "done" })).next).toContain("Every task is done");
  expect(git(baton, "status", "--porcelain")).toBe("");
});

test("it tells what others did since the caller last looked", async () => {
  const { planner, first } = await startTeam({ tasks: [{ title: "A" }] });
  const { since } = await planner.ok("resume");
  await first.ok("claim_task");
  await first.ok("write_file", { path: "a.txt", content: "a" });
  await planner.ok("write_file", { path: "own.md", content: "a" });
  expect(await planner.ok("resume")).toMatchObject({ events: ["builder-1 claimed T1."], changedFiles: ["a.txt"] });
  expect(await planner.ok("resume")).toMatchObject({ events: [], changedFiles: [] });
  expect((await planner.ok("resume", { since })).events).toHaveLength(1);
});

test("it stays under 6,000 characters for 1,000 long tasks, and points to the rest", async () => {
  const long = (length: number) => '"word" '.repeat(length).slice(0, length);
  const tasks = Array.from({ length: 1_000 }, (_, index) => ({
    id: `n${index}`,
    title: long(290),
    details: long(index === 0 ? 19_000 : 200),
    note: long(500),
    files: [1, 2, 3].map((part) => `packages/part-${index}/source/file-${part}.ts`),
    dependsOn: index > 500 ? [`n${index - 1}`] : [],
  }));
  const { baton, planner, first } = await startTeam();
  const written = await planner.ok("update_plan", {
    tasks,
    goal: long(9_000),
    blueprint: long(9_000),
    directives: long(9_000),
  });
  expect(written).toMatchObject({ truncated: true, ids: { n999: "T1000" } });
  for (let round = 0; round < 6; round++) {
    await planner.ok("record_decision", { title: long(290), context: "c", decision: long(2_000) });
    await first.ok("claim_task");
  }
  await first.ok("checkpoint", { summary: long(9_000) });
  baton.write(Object.fromEntries(tasks.slice(0, 200).map(({ files }) => [files[0], ""])));

  const { text, structuredContent } = await first.call("resume");
  expect(Math.max(text.length, JSON.stringify(structuredContent).length)).toBeLessThan(6_000);
  expect(structuredContent).toMatchObject({
    truncated: true,
    counts: { total: 1_000, in_progress: 6 },
    task: { id: "T1" },
  });
  expect(text).toMatch(/99\d more tasks \(PLAN_LOG.md/);
  expect((await first.ok("resume", { taskId: "T1" })).task.details).toBe(long(19_000).trim());
});

test("files in Caoile's forms open as they are, and hashes that git lacks are reported", async () => {
  const baton = await startBaton();
  commitAll(baton);
  const short = git(baton, "rev-parse", "--short=7", "HEAD");
  const row = (id: string, hash: string) =>
    `| ${id} | 2026-01-01T10:00:00+08:00 | Agent 2 (Builder) | Work | ${hash} |\n`;
  const files = {
    "PROJECT_STATE.md":
      "# Project State: Billing rewrite\n\n## Status\n- **Current Phase**: PLANNED\n\n## Handoff Directives\n- Read the plan.\n",
    "PLAN_LOG.md":
      "# Plan\n\n## Objectives\n- [x] Task 1: Survey (Completed by Architect)\n- [ ] Task 2: Invoices (Assigned to Builder)\n",
    "CHECKPOINTS.md": `| Checkpoint ID | Timestamp | Author | Description | Git Commit Hash |\n| :--- | :--- | :--- | :--- | :--- |\n${row("CP-000", "init")}${row("CP-001", "committed")}${row("CP-002", short)}${row("CP-003", "1234567")}`,
  };
  const builder = await baton.write(files).connect({ agent: "builder" });
  expect(await builder.ok("resume")).toMatchObject({
    goal: "Billing rewrite",
    phase: "PLANNED",
    directives: [{ text: "- Read the plan." }],
    task: { id: "T2" },
    problems: ["CP-003 names 1234567", "CP-001 names committed", "CP-000 names init"].map(
      (start) => `${start}, which is not in git.`,
    ),
  });
  expect(baton.tree()).toEqual(files);
  expect((await builder.ok("checkpoint", { summary: "s" })).id).toBe("CP-004");
  expect(baton.read("CHECKPOINTS.md").startsWith(files["CHECKPOINTS.md"])).toBe(true);
});

test("a checkpoint that has lost its row is reported, also below a commit with a date long past", async () => {
  const { baton, first } = await startTeam({ tasks: [{ title: "One" }] });
  await first.ok("checkpoint", { summary: "First" });
  const rows = baton.read("CHECKPOINTS.md");
  await first.ok("write_file", { path: "a.txt", content: "a" });
  await first.ok("checkpoint", { summary: "Second" });
  baton.write({ "CHECKPOINTS.md": rows });
  git(baton, "commit", "--all", "--message", "Mine", "--date", "2001-01-01T00:00:00Z");
  git(baton, "rebase", "--committer-date-is-author-date", "HEAD~");
  expect((await first.ok("resume")).problems).toEqual([expect.stringContaining("CP-002, which has no row")]);
});

test("a clone with an empty state folder resumes with the same plan", async () => {
  const { baton, planner, first } = await startTeam({
    tasks: [
      { id: "a", title: "A", details: "d" },
      { title: "B", dependsOn: ["a"] },
    ],
  });
  await planner.ok("update_plan", { goal: "G", directives: "Go" });
  await planner.ok("record_decision", { title: "t", context: "c", decision: "d" });
  await first.ok("checkpoint", { summary: "s", taskId: "T1", status: "done" });
  const clone = await startBaton();
  git(clone, "clone", "-q", baton.root, ".");
  const [here, there] = await Promise.all(
    [baton, clone].map(async (site) => (await site.connect({ agent: "new" })).ok("resume")),
  );
  expect(idsOf(there.tasks)).toEqual(["T2", "T1"]);
  expect({ ...there, since: 0 }).toEqual({ ...here, since: 0 });
});

test("a reader may resume and wait, and nothing is created for it", async () => {
  const baton = await startBaton({ files: { "a.txt": "a" } });
  const reader = await baton.connect({ role: "reader" });
  expect(await reader.ok("resume")).toMatchObject({ goal: null, tasks: [] });
  expect((await reader.ok("wait_for_handoff", { timeoutSeconds: 0 })).events).toEqual([]);
  expect((await reader.fails("claim_task")).code).toBe("FORBIDDEN");
  await prepareEmptyWorkspace(baton.inside.project);
  expect([baton.tree(), baton.exists(".git")]).toEqual([{ "a.txt": "a" }, false]);
});

test("the prompts name real tools, and the record is served as resources", async () => {
  const { baton, planner } = await startTeam({ tasks: [{ title: "A" }] });
  const tools = [...(await planner.toolNames()), "in_progress"];
  const { prompts } = await planner.sdk.listPrompts();
  expect(prompts.map(({ name }: any) => name)).toEqual(["plan", "build", "review"]);
  for (const { name } of prompts) {
    const { text } = (await planner.sdk.getPrompt({ name, arguments: { agent: "me" } })).messages[0].content;
    expect(text).toContain('agent: "me"');
    expect(tools).toEqual(expect.arrayContaining(text.match(/\w+_\w+/g)));
  }
  expect((await planner.sdk.listResources()).resources).toHaveLength(4);
  const { contents } = await planner.sdk.readResource({ uri: "baton://workspace/PLAN_LOG.md" });
  expect(contents[0].text).toBe(baton.read("PLAN_LOG.md"));
  await expect(planner.sdk.readResource({ uri: "baton://workspace/DECISIONS.md" })).rejects.toThrow(
    "no DECISIONS.md yet",
  );
});

test("whoever takes an unassigned task gets the directives for builders, and hears that no check will run", async () => {
  const { baton, planner } = await startTeam();
  const plan = { tasks: [{ title: "A", check: "make" }], handoffTo: "builder", directives: "No new packages." };
  expect((await planner.ok("update_plan", plan)).notes).toEqual([expect.stringContaining("runs no check")]);
  const newcomer = await baton.connect({ agent: "claude" });
  const directives = [{ text: "No new packages." }];
  expect(await newcomer.ok("resume")).toMatchObject({ directives });
  expect(await newcomer.ok("claim_task")).toMatchObject({ directives, notes: [expect.stringContaining("yourself")] });
});

test("a planner is sent to a blocked task with its reason, and to a checkpoint after the last verdict", async () => {
  const { planner, first } = await startTeam({ tasks: [{ title: "A" }, { title: "B" }] });
  await first.ok("checkpoint", { summary: "Which currency?", taskId: "T1", status: "blocked" });
  expect(await planner.ok("resume")).toMatchObject({
    task: { id: "T1", notes: [{ text: "Blocked: Which currency?" }] },
    next: expect.stringMatching(/^T1 \(A\) is blocked/),
  });
  const close = async (id: string) => (await planner.ok("update_plan", { tasks: [{ id, status: "done" }] })).notes;
  expect(await close("T1")).toBeUndefined();
  expect(await close("T2")).toEqual([expect.stringContaining("Call checkpoint")]);
});

test("a folder with no repository and no plan gets a short account", async () => {
  const days = Array.from({ length: 40 }, (_, day) => [`journal/${day}.md`, "Dear diary"]);
  const baton = await startBaton({ files: { ...Object.fromEntries(days), "todo.txt": "t", ".env": "A=1" } });
  const client = await baton.connect({ agent: "helper" });
  const { text, structuredContent } = await client.call("resume");
  expect(structuredContent).toMatchObject({
    branch: null,
    uncommitted: [],
    next: expect.stringContaining("list_files"),
  });
  expect(text).toContain("Folder: 41 files (40 .md, 1 .txt), with no git repository: journal/ (40), todo.txt.");
  expect(text).not.toMatch(/Branch|Phase|Uncommitted/);

  await client.ok("write_file", { path: "new.md", content: "n" });
  expect((await client.ok("resume")).uncommitted).toEqual([{ by: "helper", files: ["new.md"], count: 1 }]);
});
