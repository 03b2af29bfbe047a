import { expect, test } from "vitest";
import { act } from "../server/dashboard/owner.js";
import { startTeam } from "./team.js";

const set = (status: string, more = {}) => ({ tasks: [{ id: "T1", status, ...more }] });

test("whoever accepts a task is named, also its own builder", async () => {
  const { first, task } = await startTeam({ tasks: [{ title: "One" }] });
  await first.ok("claim_task");
  await first.ok("checkpoint", { summary: "Built", status: "review" });
  await first.ok("update_plan", set("done"));
  expect((await task("T1")).acceptedBy).toBe("builder-1");
});

test.each([
  ["checkpoint", false],
  ["checkpoint", true],
  ["update_plan", false],
])("with needsReview only another accepts what %s submitted (isolated: %s)", async (tool, isolated) => {
  const { baton, first, second, task } = await startTeam({ tasks: [{ title: "One", needsReview: true }] });
  const refused = async (client, name: string, args: object) =>
    expect((await client.fails(name, args)).code).toBe("FORBIDDEN");
  expect((await first.ok("claim_task", { isolated })).next).toContain("status review,");
  await first.ok("write_file", { path: "a.js", content: "a" });
  await refused(first, "checkpoint", { summary: "Built", status: "done", force: true });
  await refused(first, "update_plan", { tasks: [{ id: "T1", needsReview: false }] });

  await first.ok(tool, tool === "checkpoint" ? { summary: "Built", status: "review" } : set("review"));
  await refused(first, "update_plan", set("done"));
  await refused(first, "update_plan", { tasks: [{ id: "T1", needsReview: false }] });
  await refused(first, "checkpoint", { summary: "Fine", taskId: "T1", status: "done" });
  await refused(await baton.connect(), "update_plan", set("done"));

  await second.ok("update_plan", set("done"));
  expect(await task("T1")).toMatchObject({ status: "done", acceptedBy: "builder-2" });
  expect(baton.read("PLAN_LOG.md")).toContain("(Completed by builder-1)");
});

test("only a person takes a task that needs a review straight to done", async () => {
  const { baton, planner, task } = await startTeam({ tasks: [{ title: "One", needsReview: true }] });
  expect((await planner.fails("update_plan", set("done", { needsReview: false }))).code).toBe("FORBIDDEN");
  await act(baton, "update_plan", set("done"));
  expect((await task("T1")).acceptedBy).toBe("dashboard");
});

test("a builder cannot get rid of its review by giving the task up, or by editing the plan", async () => {
  const { planner, first, second, task } = await startTeam({ tasks: [{ title: "One", needsReview: true }] });
  const edit = (old_str: string, new_str: string) =>
    first.fails("str_replace", { path: "PLAN_LOG.md", old_str, new_str });
  expect([(await edit("- **Needs review**: yes", "")).code, (await edit("[ ]", "[x]")).code]).toEqual([
    "FORBIDDEN",
    "FORBIDDEN",
  ]);

  await first.ok("update_plan", { tasks: [{ id: "T1", needsReview: false }] });
  await first.ok("claim_task");
  expect((await first.fails("checkpoint", { summary: "Built", status: "done" })).code).toBe("FORBIDDEN");
  expect((await task("T1")).notes).toMatchObject([{ author: "builder-1", text: "Waived the review." }]);

  await first.ok("checkpoint", { summary: "Stuck", status: "blocked" });
  await planner.ok("update_plan", set("review", { needsReview: true }));
  expect((await first.fails("update_plan", set("done"))).code).toBe("FORBIDDEN");
  await second.ok("update_plan", set("done"));
  await first.ok("write_file", { path: "late.js", content: "unseen" });
  expect((await first.fails("checkpoint", { summary: "More", taskId: "T1", paths: ["late.js"] })).code).toBe(
    "CONFLICT",
  );
});
