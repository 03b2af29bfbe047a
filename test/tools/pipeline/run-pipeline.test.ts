import { expect, test } from "vitest";
import { startBaton } from "../../support/baton.js";

const FILES = { "a.txt": "needle one\nneedle two\n", "b.txt": "hay\n", "docs/c.md": "needle\n" };

async function start(credential = {}, options = {}) {
  const baton = await startBaton({ files: FILES, env: { TOOLSETS: "files,git,pipeline" }, ...options });
  return { baton, client: await baton.connect(credential) };
}

const write = (path, content = "new\n") => ({ tool: "write_file", args: { path, content } });
const statuses = ({ steps }) => steps.map(({ status }) => status);

test("steps use earlier results and have conditions, and text stays text", async () => {
  const { baton, client } = await start();
  const result = await client.ok("run_pipeline", {
    steps: [
      { id: "find", tool: "search_files", args: { query: "needle" } },
      { id: "read", tool: "read_files", use: { paths: "find.matches.*.path" }, if: "find.matches" },
      { ...write("none.txt"), unless: "find.matches" },
      {
        tool: "edit_files",
        args: {
          edits: [
            { op: "write", path: "copy.txt" },
            { op: "write", path: "t.vue", content: "{{ find.matches }}" },
          ],
        },
        use: { "edits.0.content": "read.files.0.content" },
      },
    ],
  });
  expect(statuses(result)).toEqual(["done", "done", "skipped", "done"]);
  expect(result.steps[1].result.files.map(({ path }) => path)).toEqual(["a.txt", "docs/c.md"]);
  expect(result.changeIds).toHaveLength(1);
  expect(baton.tree()).toEqual({ ...FILES, "copy.txt": FILES["a.txt"], "t.vue": "{{ find.matches }}" });
});

test("a failing step undoes the pipeline's changes, and no others", async () => {
  const { baton, client } = await start();
  const { changeId } = await client.ok("write_file", { path: "before.txt", content: "x" });
  const error = await client.fails("run_pipeline", {
    steps: [
      { tool: "history", args: { changeId } },
      write("new/deep.txt"),
      write("b.txt", "first\n"),
      write("b.txt", "second\n"),
      { tool: "move_file", args: { source: "docs", destination: "manual" } },
      { id: "last", tool: "str_replace", args: { path: "a.txt", old_str: "absent", new_str: "" } },
    ],
  });
  expect(error).toMatchObject({ code: "NO_MATCH", details: { step: "last", notUndone: [] } });
  expect(baton.tree()).toEqual({ ...FILES, "before.txt": "x" });
});

test("each step is held to the caller's rights", async () => {
  const { baton, client } = await start({ role: "planner" });
  expect((await client.fails("run_pipeline", { steps: [write("plan.md"), write("a.txt")] })).code).toBe("FORBIDDEN");
  expect(baton.tree()).toEqual(FILES);
});

test("a dry run writes nothing, and says which steps it could not try", async () => {
  const { baton, client } = await start();
  const edit = { tool: "str_replace", args: { path: "n.txt", old_str: "new", new_str: "newer" } };
  const result = await client.ok("run_pipeline", { dryRun: true, steps: [write("n.txt"), edit, write("b.txt")] });
  expect(statuses(result)).toEqual(["done", "unchecked", "done"]);
  expect(result.steps[2].result.diff).toContain("-hay");
  expect(baton.tree()).toEqual(FILES);
});

test("a dry run leaves a patch of an unwritten file unchecked, and says that searches miss such files", async () => {
  const { client } = await start();
  const patch = { tool: "apply_patch", args: { patch: "--- a/n.txt\n+++ b/n.txt\n@@ -1 +1 @@\n-new\n+newer\n" } };
  const steps = [write("n.txt"), patch, { tool: "search_files", args: { query: "new" } }];
  const result = await client.ok("run_pipeline", { dryRun: true, steps });
  expect(statuses(result)).toEqual(["done", "unchecked", "done"]);
  expect(result.notes.join()).toContain("a real run may find");
});

test("a repeated requestId runs nothing again", async () => {
  const { baton, client } = await start();
  const request = {
    requestId: "r",
    steps: [{ tool: "write_file", args: { path: "b.txt", content: "+", mode: "append" } }],
  };
  const [first, meanwhile] = await Promise.all([1, 2].map(() => client.ok("run_pipeline", request)));
  expect([meanwhile, await client.ok("run_pipeline", request)]).toEqual([first, first]);
  expect(baton.read("b.txt").match(/\+/g)).toHaveLength(1);
});

test("a result that was cut is never used as if it were whole", async () => {
  const { baton, client } = await start();
  const read = { id: "read", tool: "read_file", args: { path: "a.txt", maxLines: 1 } };
  const copy = { tool: "write_file", args: { path: "b.txt" }, use: { content: "read.content" } };
  expect((await client.fails("run_pipeline", { steps: [read, copy] })).code).toBe("TOO_LARGE");
  const edits = [{ op: "regex", path: "long.txt", pattern: "old", replacement: "new" }];
  const long = { id: "long", tool: "edit_files", args: { edits } };
  const keepDiff = { ...copy, use: { content: "long.diff" } };
  expect(
    (await client.fails("run_pipeline", { steps: [write("long.txt", "old\n".repeat(5_000)), long, keepDiff] })).code,
  ).toBe("TOO_LARGE");
  expect(baton.tree()).toEqual(FILES);
});

test.each([
  { tool: "git_commit", args: { message: "m" } },
  { tool: "run_pipeline" },
  { tool: "undo", args: { taskId: "T1" } },
  { tool: "list_files", if: "later.entries" },
  { tool: "list_files", id: "1" },
  { tool: "list_files", args: { agent: "another" } },
  { tool: "list_files", use: { path: "1.nothing" } },
  { tool: "list_files", use: { "__proto__.path": "1.changeId" } },
])("refuses the step %j", async (step) => {
  const { baton, client } = await start();
  expect((await client.fails("run_pipeline", { steps: [write("n.txt"), step] })).code).toBe("INVALID_ARGUMENT");
  expect(baton.tree()).toEqual(FILES);
});

test("results that do not fit are left out by name", async () => {
  const { client } = await start({}, { files: { "big.txt": `${"x".repeat(150)}\n`.repeat(200) } });
  const read = { tool: "read_file", args: { path: "big.txt" } };
  const { steps, notes } = await client.ok("run_pipeline", { steps: [read, read] });
  expect(steps.map(({ result }) => result !== undefined)).toEqual([false, true]);
  expect(notes.join()).toContain("step 1");
});
