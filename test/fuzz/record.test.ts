import fc from "fast-check";
import { expect, test } from "vitest";
import { startBaton } from "../support/baton.js";
import { expectOrderly, mangled, RUNS } from "./mangling.js";

const RECORD_FILES = ["PROJECT_STATE.md", "PLAN_LOG.md", "CHECKPOINTS.md", "DECISIONS.md"];
const WORDS = [
  "#",
  "## Objectives",
  "### ADR-",
  "- [ ] ",
  "- [x] Task 1:",
  "  - ",
  "|",
  "|---|",
  "```",
  "<!--",
  "-->",
  "**",
  "T1",
  "CP-",
  "---",
  ">",
];
const DECISION = { title: "Use SQLite", context: "One machine", decision: "A file" };

test("with any of the four files mangled, the plan can be read, and a task that is accepted is found again", async () => {
  const baton = await startBaton({ env: { RATE_LIMIT: "0" } });
  const client = await baton.connect();
  const tasks = [
    { id: "a", title: "First", details: "Two\nlines", files: ["src/**"], check: "npm test", priority: 1 },
    { title: "Second", dependsOn: ["a"], assignee: "builder", note: "Later" },
  ];
  await client.ok("update_plan", { goal: "Ship", blueprint: "One part", tasks });
  await client.ok("record_decision", DECISION);
  await client.ok("checkpoint", { summary: "Planned", phase: "Build", handoffTo: "builder", directives: "Start" });
  const originals = Object.fromEntries(RECORD_FILES.map((name) => [name, baton.read(name)]));
  const mangledFile = fc.oneof(...RECORD_FILES.map((name) => fc.record({ [name]: mangled([originals[name]], WORDS) })));

  await fc.assert(
    fc.asyncProperty(mangledFile, async (file) => {
      baton.write({ ...originals, ...file });
      expectOrderly(await client.call("resume"), baton.root);
      expectOrderly(await client.call("record_decision", DECISION), baton.root);
      const added = await client.call("update_plan", { tasks: [{ title: "Added" }] });
      expectOrderly(added, baton.root);
      if (added.isError) return;
      const { task } = await client.ok("resume", { taskId: added.structuredContent.tasks[0].id });
      expect(task.title).toBe("Added");
    }),
    { ...RUNS, numRuns: Math.ceil(RUNS.numRuns / 4) },
  );
});
