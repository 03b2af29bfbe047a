import { expect, test } from "vitest";
import { OWNER } from "../../src/base/caller.js";
import { startInRepository } from "../support/git.js";

const call = { caller: { principal: OWNER }, tool: "test", signal: new AbortController().signal };
const subjects = ({ commits }) => commits.map(({ subject }) => subject);

test("lists commits by path, ref and range", async () => {
  const { repo, client, first } = await startInRepository({ files: { "a.txt": "a\n" } });
  repo.commit("Zweiter Schritt 日本語\n\nWhy.", { "b.txt": "b\n" });
  repo.commit("Third", { "a.txt": "A\n" });
  const { commits } = await client.ok("git_log");
  expect(commits[2]).toEqual({
    commit: first,
    author: "Person",
    time: expect.stringMatching(/^\d{4}-.*Z$/),
    subject: "First",
  });
  expect(subjects(await client.ok("git_log", { path: "a.txt" }))).toEqual(["Third", "First"]);
  expect(subjects(await client.ok("git_log", { ref: `${first}..HEAD~1` }))).toEqual(["Zweiter Schritt 日本語"]);
  expect((await client.ok("git_log", { limit: 9_999 })).notes.join()).toContain("lowered");
});

test("blames each line, on disk or at a ref", async () => {
  const files = { "é.txt": "één\r\ntwo\r\n", empty: "", "wide.txt": Buffer.from("\ufeffa\nb\n", "utf16le") };
  const { repo, client, first } = await startInRepository({ files });
  const second = repo.commit("Second", { "é.txt": "één\r\n\t2\r\n" });
  repo.write({ "é.txt": "één\r\n\t2\r\nthree", "new.txt": "n" });
  const blame = { path: "é.txt", blame: true };
  const result = await client.ok("git_log", blame);
  expect(result.lines).toEqual([
    { line: 1, commit: first, text: "één" },
    { line: 2, commit: second, text: "\t2" },
    { line: 3, commit: null, text: "three" },
  ]);
  expect(subjects(result)).toEqual(["First", "Second"]);
  expect((await client.ok("git_log", { ...blame, ref: first, startLine: 2 })).lines).toEqual([
    { line: 2, commit: first, text: "two" },
  ]);
  expect((await client.ok("git_log", { ...blame, path: "empty" })).lines).toEqual([]);
  expect((await client.fails("git_log", { ...blame, startLine: 9 })).message).toContain("ends at line 3");
  expect((await client.fails("git_log", { ...blame, path: "new.txt" })).code).toBe("NOT_FOUND");
  expect((await client.fails("git_log", { ...blame, path: "wide.txt" })).code).toBe("NOT_TEXT");
});

test("a checkpoint id resolves by trailer, also after a rebase, and then by its recorded hash", async () => {
  const { baton, repo, client, first } = await startInRepository();
  const rows = [
    `| CP-001 | 2026-01-01 | planner | First | ${first.slice(0, 7)} |`,
    "| CP-002 | 2026-01-01 | planner | Second | init |",
  ];
  repo.write({
    "CHECKPOINTS.md": [
      "| Checkpoint ID | Timestamp | Author | Description | Git Commit Hash |",
      "|-|-|-|-|-|",
      ...rows,
    ].join("\n"),
  });
  const original = repo.commit("Work\n\nCheckpoint: CP-003\nTask: T1", { "a.txt": "a" });
  repo.commit("Mentions\n\nCheckpoint: CP-003\n\nin its body");
  repo.commit("Longer\n\nCheckpoint: CP-0031");
  repo.git("switch", "--create", "base", first);
  const base = repo.commit("Base moved", { "b.txt": "b" });
  repo.git("rebase", "base", "main");

  const resolve = async (ref) => (await client.ok("git_log", { ref, limit: 1 })).commits[0].commit;
  const rebased = repo.git("rev-parse", "HEAD~2");
  expect(rebased).not.toBe(original);
  expect(await Promise.all(["CP-003", "cp-3", "CP-003~1", "CP-001"].map(resolve))).toEqual([
    rebased,
    rebased,
    base,
    first,
  ]);
  expect((await client.fails("git_log", { ref: "CP-002" })).code).toBe("NOT_FOUND");
  expect(subjects(await client.ok("git_log", { ref: "CP-001..cp-3" }))).toEqual(["Work", "Base moved"]);
  const repository = await baton.inside.project.workingCopy.git.open(call);
  expect(await repository.existing([first.slice(0, 7), "init", "0000000", "a\nb"])).toEqual(
    new Map([[first.slice(0, 7), first]]),
  );
});

test("a task's diff has its commits and its uncommitted files, and nobody else's", async () => {
  const { repo, client } = await startInRepository({ files: { "shared.txt": "0\n" } });
  await client.ok("update_plan", { tasks: [{ title: "Work", files: ["open.txt"] }] });
  await client.ok("claim_task");
  const one = repo.commit("One\n\nTask: T1", { "shared.txt": "0\nmine\n" });
  expect(repo.git("show", "--name-only", one)).toContain("PLAN_LOG.md");
  repo.commit("Other\n\nTask: T10", { "shared.txt": `0\nmine\n${"\n".repeat(5)}theirs\n` });
  repo.write({ "second.txt": "line\n".repeat(9_000) });
  const { commit: two } = await client.ok("git_commit", { message: "Two" });
  repo.write({ "open.txt": "open\n", "stray.txt": "theirs\n" });

  const start = await client.ok("git_diff", { taskId: "T1" });
  const end = await client.ok("git_diff", { taskId: "T1", cursor: start.nextCursor });
  const files = [...start.files, ...end.files].map(({ path, commit }) => [path, commit]);
  expect(files).toEqual([
    ["shared.txt", one],
    ["second.txt", two],
    ["second.txt", two],
    ["open.txt", undefined],
  ]);
  expect((start.diff + end.diff).match(/^\+line$/gm)).toHaveLength(9_000);
  expect(start.diff + end.diff).not.toContain("theirs");
});

test("another agent's claim keeps its files out of a commit, and stops a switch or a merge", async () => {
  const { baton, repo, client } = await startInRepository();
  repo.write({
    "PLAN_LOG.md": "## Objectives\n\n- [ ] Task 7: Theirs\n  - **Files**: `theirs.txt`\n",
    ".git/info/exclude": "PLAN_LOG.md\n",
  });
  await (await baton.connect({ name: "other", role: "builder", agent: "other" })).ok("claim_task");
  repo.write({ "mine.txt": "m", "theirs.txt": "t" }).git("branch", "side");
  expect((await client.fails("git_commit", { message: "x", paths: ["theirs.txt"] })).code).toBe("CLAIMED");
  const { leftOut, notes } = await client.ok("git_commit", { message: "x" });
  expect([repo.tracked(), leftOut]).toEqual([["mine.txt"], [{ path: "theirs.txt", reason: "claimed" }]]);
  expect(notes).toContain("Left out, as other is working on them for T7: theirs.txt.");
  for (const action of ["switch", "merge"]) {
    expect((await client.fails("git_branch", { action, name: "side" })).code).toBe("CLAIMED");
  }
});
