import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { spawnBaton } from "../support/baton.js";
import { Site } from "../support/site.js";

const ARTIFACTS = {
  "PROJECT_STATE.md": "## Status\n- **Current Phase**: Planning\n\n## Handoff Directives\nBuilder: do Task 1.\n",
  "PLAN_LOG.md": "## Objectives\n- [ ] Task 1: Export a greeting (Assigned to Builder)\n",
  "CHECKPOINTS.md": "| Checkpoint ID | Timestamp | Author | Description | Git Commit Hash |\n|---|---|---|---|---|\n",
  "DECISIONS.md": "### ADR-001: Stay CommonJS\n- **Decision**: No ES modules.\n",
};

test.each([
  [2025, 2026],
  [2026, 2025],
] as const)("with just nine tools, a planner of %i hands a real package to a builder of %i", async (first, second) => {
  const site = new Site({ env: { TOOLSETS: "basic" } });
  cpSync(dirname(createRequire(import.meta.url).resolve("picomatch/package.json")), site.root, { recursive: true });
  const run = (program: string, ...args: string[]) =>
    execFileSync(program, args, { cwd: site.root, env: site.env }).toString();
  run("git", "init", "-q");
  run("git", "add", ".");
  run("git", "-c", "user.name=Owner", "-c", "user.email=owner@example.com", "commit", "-qm", "Import");
  const baton = await spawnBaton({ beside: site });

  const planner = await baton.connect({ role: "planner", era: first });
  expect((await planner.ok("list_files")).entries.map(({ path }: any) => path)).toContain("index.js");
  const { matches } = await planner.ok("search_files", { query: "module.exports = picomatch", path: "index.js" });
  expect(matches).toHaveLength(1);
  for (const [path, content] of Object.entries(ARTIFACTS)) await planner.ok("write_file", { path, content });
  await planner.ok("git_commit", { message: "Plan the greeting" });
  await planner.close();

  await baton.restart();

  const builder = await baton.connect({ role: "builder", era: second });
  expect(await builder.toolNames()).toHaveLength(9);
  expect((await builder.ok("read_file", { path: "PROJECT_STATE.md" })).content).toContain("do Task 1");
  const old_str = matches[0].text;
  await builder.ok("str_replace", { path: "index.js", old_str, new_str: `picomatch.greeting = "hello";\n${old_str}` });
  await builder.ok("delete_file", { path: "README.md", confirm: true });
  expect((await builder.call("git_diff")).text).toContain('+picomatch.greeting = "hello";');
  const { commit } = await builder.ok("git_commit", { message: "Export a greeting" });
  await builder.ok("str_replace", { path: "PLAN_LOG.md", old_str: "[ ]", new_str: "[x]" });
  await builder.ok("write_file", {
    path: "CHECKPOINTS.md",
    mode: "append",
    content: `| CP-001 | now | builder | Done | ${commit} |\n`,
  });
  await builder.ok("git_commit", { message: "Record the checkpoint" });

  expect((await builder.ok("git_status")).clean).toBe(true);
  expect(run(process.execPath, "-p", "require('.').greeting")).toBe("hello\n");
  expect(run("git", "log", "--format=%an")).toBe("builder\nbuilder\nplanner\nOwner\n");
  expect(run("git", "rev-parse", "HEAD~1").trim()).toBe(commit);
});
