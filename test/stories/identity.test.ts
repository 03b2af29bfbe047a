// An agent is its principal and its label, in any letter case, wherever Baton tells agents apart.
import { expect, test } from "vitest";
import { filesIn, git, startTeam } from "../project/team.js";
import { startBaton } from "../support/baton.js";

const SPELLINGS = [
  ["Builder", "builder"],
  ["ÄRGER", "ärger"],
];

test("two agents on one token that send the same requestId each get their own checkpoint", async () => {
  const { baton, first, second } = await startTeam({ tasks: [{ title: "One" }, { title: "Two" }] });
  const finish = { summary: "Done", status: "done", requestId: "1" };
  for (const [index, builder] of [first, second].entries()) {
    await builder.ok("claim_task");
    await builder.ok("write_file", { path: `${index}.txt`, content: "work\n" });
  }
  const [x, y] = [await first.ok("checkpoint", finish), await second.ok("checkpoint", finish)];
  expect([x.taskId, y.taskId]).toEqual(["T1", "T2"]);
  expect([filesIn(baton, x.commit), filesIn(baton, y.commit)]).toEqual([["0.txt"], ["1.txt"]]);
  expect(git(baton, "status", "--porcelain")).toBe("");
  expect(await second.ok("checkpoint", { ...finish, agent: "BUILDER-2" })).toEqual(y);
});

test("the same write with the same requestId is carried out once for each agent, labelled or not", async () => {
  const baton = await startBaton();
  const client = await baton.connect();
  for (const agent of [undefined, "x", "y", "X", undefined]) {
    await client.ok("write_file", { path: "log", content: "line\n", mode: "append", requestId: "1", agent });
  }
  expect(baton.read("log")).toBe("line\n".repeat(3));
});

test.each(SPELLINGS)("what %s read is stale for %s once a person has edited it", async (reader, writer) => {
  const baton = await startBaton({ files: { "a.txt": "one\n" } });
  const client = await baton.connect();
  await client.ok("read_file", { path: "a.txt", agent: reader });
  baton.write({ "a.txt": "by a person\n" });
  expect((await client.fails("write_file", { path: "a.txt", content: "two\n", agent: writer })).code).toBe("CONFLICT");
  expect(baton.read("a.txt")).toBe("by a person\n");
});

test.each(SPELLINGS)("what %s wrote is the work of %s in history, the audit and a commit", async (writer, agent) => {
  const { baton } = await startTeam();
  const client = await baton.connect();
  const { changeId } = await client.ok("write_file", { path: "a.txt", content: "one\n", agent: writer });
  expect((await client.ok("history", { by: agent })).changes).toMatchObject([{ changeId }]);
  expect((await baton.inside.audit.recent({ agent })).calls).toMatchObject([{ changeId }]);
  expect(await client.ok("git_commit", { message: "Add a", agent })).not.toHaveProperty("notes");
});

test.each(SPELLINGS)("what %s submitted is not given to %s to review", async (submitter, agent) => {
  const { first } = await startTeam({ tasks: [{ title: "One" }] });
  await first.ok("claim_task", { agent: submitter });
  await first.ok("checkpoint", { summary: "Ready", status: "review", agent: submitter });
  expect((await first.ok("resume", { agent })).next).not.toContain("Review T1");
  expect((await first.ok("resume", { agent: "other" })).next).toContain("Review T1");
});
