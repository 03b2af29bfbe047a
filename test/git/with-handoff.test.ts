import { expect, test } from "vitest";
import { startInRepository } from "../support/git.js";

test("claims, tasks and checkpoints reach the git tools", async () => {
  const { baton, repo, client } = await startInRepository({ files: { "a.txt": "start\n" } });
  const other = await baton.connect({ name: "other" });
  await client.ok("update_plan", { tasks: [{ title: "Edit a", files: ["a.txt"] }] });
  await client.ok("claim_task");
  await client.ok("write_file", { path: "a.txt", content: "good\n" });

  await other.ok("write_file", { path: "b.txt", content: "other\n" });
  expect((await other.ok("git_commit", { message: "Mine" })).leftOut).toEqual([{ path: "a.txt", reason: "claimed" }]);
  expect((await other.fails("git_branch", { action: "merge", name: "main" })).code).toBe("CLAIMED");

  await client.ok("checkpoint", { summary: "Good" });
  await client.ok("write_file", { path: "a.txt", content: "bad\n" });
  await client.ok("git_commit", { message: "Bad" });
  const { diff } = await other.ok("git_diff", { taskId: "T1" });
  expect(diff.match(/^\+\w+$/gm)).toEqual(["+good", "+bad"]);

  const record = repo.read("CHECKPOINTS.md");
  await client.ok("undo", { ref: "CP-001" });
  expect([repo.read("a.txt"), repo.read("CHECKPOINTS.md"), repo.status()]).toEqual(["good\n", record, [" M a.txt"]]);
});
