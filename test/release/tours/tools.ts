import { pathToFileURL } from "node:url";
import { strToU8, zipSync } from "fflate";
import type { TestContext } from "vitest";
import { GitFolder, startInRepository } from "../../support/git.js";
import { needsPosix } from "../../support/programs.js";
import { temporaryFolder } from "../../support/folder.js";
import type { Recorder } from "../recorder.js";
import { landing } from "./landing.js";

const FILES = {
  "a.txt": "one\ntwo\nthree\n",
  "src/cart.js": "export class Cart {\n  total(userId) {\n    return 1;\n  }\n}\n",
  "notes.md": "# Notes\n\n## Plan\n\nSoon.\n",
  "long.txt": "a line that is long enough to fill a page soon\n".repeat(3000),
  "wide.txt": "wide ".repeat(40_000),
  "data.bin": Buffer.of(0, 1, 2, 255),
  "dot.gif": Buffer.from("R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=", "base64"),
};

const WORD = zipSync({
  "_rels/.rels": strToU8(
    '<Relationships><Relationship Id="1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="text.xml"/></Relationships>',
  ),
  "text.xml": strToU8(
    '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>Dear reader</w:t></w:r></w:p></w:body></w:document>',
  ),
});

export async function files(record: Recorder, context: TestContext) {
  needsPosix(context);
  const env = { TOOLSETS: "files,pipeline", MOUNTS: `docs=${temporaryFolder({ "b.txt": "b" }).root}:ro` };
  const { baton, client } = await startInRepository({
    files: { ...FILES, link: { link: "a.txt" }, "letter.docx": WORD, "a.ipynb": '{"cells": [{"source": "1"}]}' },
    env,
  });
  const { ok } = record.calling(client);
  const path = "a.txt";

  await ok("list_files");
  await record.calling(await baton.connect({ name: "narrow", paths: ["src/**"] })).ok("list_files");
  const listing = { recursive: true, sort: "modified", glob: "*.txt", limit: 1 };
  await ok("list_files", { ...listing, cursor: (await ok("list_files", listing)).nextCursor });

  const { hash } = await ok("read_file", { path });
  await ok("read_file", { path, knownHash: hash });
  await ok("read_file", { path, tail: 1 });
  await ok("read_file", { path, ref: "HEAD" });
  await ok("read_file", { path, startText: "one", endText: "two" });
  await ok("read_file", { path: "src/cart.js", symbol: "Cart.total" });
  for (const view of ["text", "numbered", "outline", "base64"]) await ok("read_file", { path: "src/cart.js", view });
  for (const name of ["long.txt", "wide.txt", "data.bin", "dot.gif", "letter.docx"])
    await ok("read_file", { path: name });
  await ok("read_file", { path: "a.ipynb", view: "cells" });
  await ok("read_file", { path: "wide.txt", view: "base64", offset: 3 });
  await ok("read_files", { paths: [path, "long.txt", "missing.txt"] });

  for (const mode of ["content", "files", "count", "names", "identifier"]) {
    await ok("search_files", { query: mode === "identifier" ? "user_id" : "cart", mode });
  }
  await ok("search_files", { query: "tw.", regex: true, context: 1 });
  await ok("search_files", { query: "line", maxMatches: 1 });

  for (const mode of ["create", "overwrite", "append"])
    await ok("write_file", { path: "new.txt", content: mode, mode });
  await ok("write_file", { path, content: "one\n", dryRun: true });
  const replace = { path, old_str: "two", new_str: "2", expectedHash: hash, requestId: "once" };
  const { changeId } = await ok("str_replace", replace);
  await ok("str_replace", replace);
  await ok("history", { changeId });
  await ok("undo", { changeId, dryRun: true });
  await ok("undo", { by: "owner", since: "1h", dryRun: true, force: true });
  await ok("undo", { changeId, putBack: true, dryRun: true });
  await ok("undo", { changeId });
  await ok("edit_files", {
    edits: [
      { op: "lines", path, startLine: 1, endLine: 1, content: "first\n" },
      { op: "replace", path, old_str: "two", new_str: "second" },
      { op: "regex", path, pattern: "th(ree)", replacement: "f$1" },
      { op: "span", path, startText: "second", endText: "free", content: "middle" },
      { op: "insert", path, after: "middle", content: "last\n" },
      { op: "section", path: "notes.md", heading: "Plan", content: "Now.\n" },
      { op: "symbol", path: "src/cart.js", name: "Cart.total", content: "total() {\n    return 2;\n  }" },
      { op: "write", path: "b.txt", content: "b\n" },
      { op: "mkdir", path: "empty" },
      { op: "copy", path: "notes.md", destination: "copy.md" },
      { op: "move", path: "dot.gif", destination: "moved.gif" },
      { op: "delete", path: "new.txt" },
    ],
  });
  await ok("apply_patch", { patch: "--- a/b.txt\n+++ b/b.txt\n@@ -1 +1 @@\n-b\n+c\n" });
  await ok("move_file", { source: "b.txt", destination: "c.txt" });
  await ok("move_file", { source: "c.txt", destination: "d.txt", copy: true });
  await ok("delete_file", { path: "d.txt", confirm: true });
  await ok("file_info", { paths: [path, "src", "link", "data.bin", "missing.txt"] });
  await ok("file_info", { paths: [path, "src"], checksums: true });
  await ok("history");
  await ok("history", { limit: 1 });
  await ok("history", { deleted: true });
  await ok("undo", { path: "notes.md" });
  await ok("undo", { ref: "HEAD", path });

  const steps = [
    { id: "find", tool: "search_files", args: { query: "Notes", mode: "files" } },
    { tool: "read_files", use: { paths: "find.matches.*.path" } },
    { tool: "write_file", args: { path: "e.txt", content: "e" }, if: "find.matches" },
    { tool: "list_files", unless: "find.matches" },
  ];
  await ok("run_pipeline", { steps, dryRun: true });
  await ok("run_pipeline", { steps });
}

export async function git(record: Recorder) {
  const { baton, repo, client } = await startInRepository({ files: FILES, env: { TOOLSETS: "git,sync" } });
  const { ok, fails } = record.calling(client);
  repo.git("mv", "notes.md", "moved.md");
  repo.git("rm", "--quiet", "data.bin");
  repo.write({ "a.txt": "one\n2\nthree\n", "new.txt": "new\n", ".env": "KEY=1" });
  await ok("git_status");
  await ok("git_diff");
  await ok("git_diff", { staged: true, stat: true });
  await ok("git_diff", { path: "a.txt", against: "new.txt" });
  await ok("git_commit", { message: "Some", paths: ["new.txt"] });
  await ok("git_commit", { message: "The rest" });
  await ok("git_commit", { message: "Nothing" });
  await ok("git_log");
  await ok("git_log", { limit: 1 });
  await ok("git_log", { path: "a.txt", blame: true });

  await ok("git_branch", { action: "create", name: "topic" });
  await ok("git_branch", { action: "switch", name: "topic" });
  repo.commit("On the topic", { ".gitignore": ".env\n", "long.txt": "" });
  await ok("git_diff", { from: "main", to: "topic" });
  await ok("git_branch", { action: "switch", name: "main" });
  await ok("git_branch", { action: "merge", name: "topic" });
  await ok("git_branch", { action: "delete", name: "topic" });
  repo.git("config", "user.name", "Person");
  repo.git("config", "user.email", "person@example.com");
  await ok("git_branch", { action: "export", name: "pull-request", from: "HEAD~1", squash: true });

  const [remote, colleague] = ["remote.git", "colleague"].map((name) => new GitFolder(baton.outside.path(name)));
  repo.git("remote", "add", "origin", pathToFileURL(remote.root).href);
  await fails("GIT_FAILED", "git_sync", { action: "fetch" });
  remote.write({}).git("init", "--quiet", "--bare", "--template=", "--initial-branch=main");
  await ok("git_sync", { action: "push" });
  repo.git("clone", "--quiet", remote.root, colleague.root);
  colleague.commit("Theirs", { "theirs.txt": "theirs\n" });
  colleague.git("push", "origin", "main");
  await ok("git_sync", { action: "fetch" });
  await ok("git_status");
  await ok("git_branch", { action: "list" });
  await ok("git_sync", { action: "pull" });
}

export async function handoff(record: Recorder) {
  const { baton, client } = await startInRepository({ files: { "AGENTS.md": "Be brief.\n" } });
  const planner = record.calling(await baton.connect({ agent: "planner" })).ok;
  const { ok, fails } = record.calling(client);
  const other = record.calling(await baton.connect({ agent: "other" }));

  const { since } = await ok("resume");
  await ok("claim_task");
  const tasks = [
    { id: "a", title: "Build", details: "All of it", files: ["a.txt"], priority: 1 },
    { title: "Announce", dependsOn: ["a"], assignee: "builder", check: "true" },
  ];
  await planner("update_plan", { goal: "Ship", blueprint: "Small", tasks, handoffTo: "builder", directives: "Go" });
  const decision = { title: "Text", context: "It is simple", decision: "Use text" };
  await planner("record_decision", { ...decision, supersedes: (await planner("record_decision", decision)).id });
  await planner("checkpoint", { summary: "Planned", phase: "Building", handoffTo: "builder", directives: "Start" });
  await ok("wait_for_handoff", { since });

  await other.ok("claim_task");
  await other.ok("write_file", { path: "a.txt", content: "half\n" });
  await planner("checkpoint", { summary: "Leaves the claimed file out" });
  await fails("CLAIMED", "claim_task", { taskId: "T1" });
  await ok("claim_task");
  await ok("claim_task", { taskId: "T1", takeOver: true });
  await ok("claim_task", { release: true });
  await ok("resume", { since });
  await ok("resume", { taskId: "T1" });
  await ok("claim_task", { taskId: "T1" });
  await ok("checkpoint", { summary: "Built", status: "review" });
  await ok("git_diff", { taskId: "T1" });
  await planner("update_plan", { tasks: [{ id: "T1", status: "done", note: "Good" }] });
  await ok("wait_for_handoff", { since });
  await ok("wait_for_handoff", { timeoutSeconds: 0 });
  await ok("resume", { taskId: "T1" });
  baton.write({ "PLAN_LOG.md": `${baton.read("PLAN_LOG.md")}\n<<<<<<< ours\n` });
  await ok("resume");
  await landing(record);
}

/** The codes that need no other tour's setup. */
export async function errors(record: Recorder) {
  const latin1 = Buffer.from("Le café est prêt.\n", "latin1");
  const { baton, client } = await startInRepository({ files: { ...FILES, latin1 }, env: { FILES_PER_HOUR: "2" } });
  const { ok, fails } = record.calling(client);
  const path = "a.txt";
  await fails("INVALID_ARGUMENT", "read_file");
  await fails("NOT_FOUND", "read_file", { path: "b.txt" });
  await fails("OUTSIDE_WORKSPACE", "read_file", { path: "../empty.env" });
  await fails("PROTECTED_PATH", "read_file", { path: ".env" });
  await fails("ALREADY_EXISTS", "write_file", { path, content: "", mode: "create" });
  await fails("CONFLICT", "write_file", { path, content: "", expectedHash: "0".repeat(16) });
  await fails("GUARDED", "write_file", { path: "long.txt", content: "" });
  await fails("NOT_TEXT", "write_file", { path: "data.bin", content: "text" });
  await fails("NO_MATCH", "str_replace", { path, old_str: "one\ntwo\nthre3", new_str: "" });
  await fails("AMBIGUOUS_MATCH", "str_replace", { path, old_str: "o", new_str: "" });
  await fails("ENCODING", "str_replace", { path: "latin1", old_str: "Le", new_str: "日本" });
  await fails("TOO_LARGE", "str_replace", {
    path: "wide.txt",
    old_str: "wide",
    new_str: "w".repeat(5000),
    expectedMatches: 40_000,
  });
  await fails("TIMEOUT", "edit_files", {
    edits: [{ op: "regex", path: "long.txt", pattern: "(.+)+!", replacement: "" }],
  });
  await fails("NO_MATCH", "edit_files", { edits: [{ op: "replace", path, old_str: "four", new_str: "" }] });
  await record.calling(await baton.connect({ role: "reader" })).fails("FORBIDDEN", "write_file", { path, content: "" });
  for (const name of ["1.txt", "2.txt"]) await ok("write_file", { path: name, content: "" });
  await fails("RATE_LIMITED", "write_file", { path: "3.txt", content: "" });
}
