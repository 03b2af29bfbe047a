import { expect, test } from "vitest";
import { startTeam } from "./team.js";

const tasks = [
  { title: "Theirs", files: ["lib/**"] },
  { title: "Mine", files: ["src/a.ts"] },
];

test("paths that leave out the four files allow work on a task, and no steering of other agents", async () => {
  const { baton, planner } = await startTeam({ tasks });
  const narrow = await baton.connect({ role: "builder", name: "narrow", paths: ["src/**"] });
  const before = baton.read("PLAN_LOG.md");
  const edits = [{ check: "cp lib/* src" }, { files: ["**"] }, { details: "Copy lib" }, { status: "dropped" }];
  const refused: [string, object][] = [
    ...edits.map((edit): [string, object] => ["update_plan", { tasks: [{ id: "T2", ...edit }] }]),
    ["update_plan", { tasks: [{ title: "Copy lib" }] }],
    ["update_plan", { tasks: [{ id: "T1", status: "done" }] }],
    ["update_plan", { goal: "Copy lib" }],
    ["update_plan", { blueprint: "" }],
    ["update_plan", { directives: "" }],
    ["record_decision", { title: "t", context: "c", decision: "d" }],
    ["checkpoint", { summary: "s", directives: "Copy lib" }],
    ["checkpoint", { summary: "s", phase: "Over" }],
    ["checkpoint", { summary: "s", taskId: "T1", status: "done" }],
    ["claim_task", { taskId: "T1" }],
  ];
  for (const [tool, args] of refused) expect((await narrow.fails(tool, args)).code).toBe("FORBIDDEN");
  expect(baton.read("PLAN_LOG.md")).toBe(before);

  expect((await narrow.ok("claim_task")).task.id).toBe("T2");
  await narrow.ok("update_plan", { tasks: [{ id: "T1", note: "Mind the new export." }] });
  const { next } = await narrow.ok("checkpoint", { summary: "s", taskId: "T2", status: "done" });
  expect(next).toContain("outside your paths: T1");

  const scribe = await baton.connect({ role: "planner", name: "scribe", paths: ["*.md"] });
  await scribe.ok("update_plan", { goal: "Ship", tasks: [{ title: "More" }, { id: "T1", status: "dropped" }] });
  await scribe.ok("record_decision", { title: "t", context: "c", decision: "d" });
  expect(await planner.ok("resume")).toMatchObject({ goal: "Ship", counts: { done: 1, dropped: 1, todo: 1 } });
});

test("a reader sees the plan only if its paths cover the four files", async () => {
  const { baton } = await startTeam({ tasks });
  const narrow = await baton.connect({ role: "reader", name: "narrow", paths: ["src/**"] });
  for (const tool of ["resume", "wait_for_handoff"]) {
    expect(await narrow.toolNames()).not.toContain(tool);
    expect((await narrow.fails(tool)).code).toBe("FORBIDDEN");
  }
  expect(narrow.sdk.getInstructions()).not.toContain("resume");
  const wide = await baton.connect({ role: "reader", name: "wide", paths: ["*.md"] });
  expect((await wide.ok("resume")).counts.total).toBe(2);
});
