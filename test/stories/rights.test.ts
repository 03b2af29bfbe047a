import { expect, test } from "vitest";
import type { TestClient } from "../support/client.js";
import { startInRepository } from "../support/git.js";
import { needsPosix } from "../support/programs.js";
import type { ConnectOptions } from "../support/site.js";

const ARTIFACTS = ["PROJECT_STATE.md", "PLAN_LOG.md", "CHECKPOINTS.md", "DECISIONS.md"];
const LIMITED = ["open/**"];
/** In the name or content of every file outside LIMITED, and of no other. No call below says it unless it names one. */
const CLOSED = /unlisted|classified/i;

const isInOpen = (path: string) => /^open(\/|$)/.test(path);
const isPlainMarkdown = (path: string) => /\.md$|\/$/.test(path) && !/AGENTS\.md$|(^|\/)\.\w+\//.test(path);

/** A project whose every kind of record (disk, git, journal, claims, checkpoints) holds work on both sides of the limit. */
async function busyProject() {
  const { baton, repo, first } = await startInRepository({
    files: {
      "open/a.ts": "one\n",
      "open/notes.md": "one\n",
      "open/AGENTS.md": "one\n",
      "open/.hidden/notes.md": "one\n",
      "open/link.md": { link: "../shut/known.ts" },
      "open/door": { link: "../shut" },
      "shut/known.ts": "classified one\n",
      "shut/known.md": "classified one\n",
      "shut/unlisted-gone.md": "classified gone\n",
      "shut/unlisted-moved.md": "a file that is moved into the open\n",
      "unlisted.md": "classified top\n",
    },
  });
  repo.git("switch", "--quiet", "--create", "side");
  repo.commit("Classified work", { "shut/unlisted-side.ts": "classified side\n" });
  repo.git("switch", "--quiet", "main");

  const owner = await baton.connect({ agent: "earlier" });
  const changeIds: string[] = [];
  const change = async (...edits: object[]) => changeIds.push((await owner.ok("edit_files", { edits })).changeId);
  const write = (path: string, content: string) => ({ op: "write", path, content });
  await owner.ok("update_plan", { goal: "Finish", tasks: [{ title: "First" }, { title: "Second" }] });
  await owner.ok("claim_task", { taskId: "T1" });
  await change(write("open/a.ts", "one\ntwo\n"), write("shut/unlisted-task.ts", "classified task\n"));
  await change({ op: "move", path: "shut/unlisted-moved.md", destination: "open/moved.md" });
  await change({ op: "delete", path: "shut/unlisted-gone.md" });
  await owner.ok("checkpoint", { summary: "Half done" });
  await change(write("shut/known.ts", "classified one\nclassified two\n"), write("open/notes.md", "one\ntwo\n"));
  await change(write("shut/unlisted-left.md", "classified left\n"));
  await owner.ok("claim_task", { release: true });
  repo.write({ "shut/unlisted-staged.ts": "classified staged\n", "shut/.env.unlisted": "classified\n" });
  repo.git("add", "shut/unlisted-staged.ts");
  return { baton, repo, first, owner, changeIds };
}

type Calls = [tool: string, args: object][];

const looksAt = (path: string, first: string): Calls => [
  ["list_files", { path, recursive: true, includeIgnored: true }],
  ["read_file", { path }],
  ["read_file", { path, ref: first }],
  ["read_files", { paths: [path] }],
  ["file_info", { paths: [path], checksums: true }],
  ["search_files", { query: ".", regex: true, path, includeIgnored: true }],
  ["search_files", { query: "*", mode: "names", path }],
  ["history", { path }],
  ["git_diff", { path, from: first }],
  ["git_diff", { path: "open/a.ts", against: path }],
  ["git_log", { path, ref: "side" }],
  ["git_log", { path, blame: true }],
];

const looksAround = (first: string, changeIds: string[]): Calls => [
  ["list_files", { glob: "**" }],
  ["read_file", { path: "unlistd.md" }],
  ["search_files", { query: "s", mode: "count" }],
  ["history", { deleted: true }],
  ...changeIds.map((changeId): Calls[0] => ["history", { changeId }]),
  ["git_status", {}],
  ["git_diff", { staged: true }],
  ["git_diff", { stat: true }],
  ["git_diff", { from: first, to: "CP-001" }],
  ["git_diff", { from: "main...side" }],
  ["git_diff", { taskId: "T1" }],
  ["git_branch", {}],
  ["resume", { since: 0 }],
  ["resume", { taskId: "T1" }],
  ["wait_for_handoff", { since: 0, timeoutSeconds: 0 }],
];

const changesAt = (path: string, first: string): Calls => [
  ["str_replace", { path, old_str: "one", new_str: "changed" }],
  ["write_file", { path, content: "more\n", mode: "append", force: true }],
  ["apply_patch", { patch: `*** Begin Patch\n*** Update File: ${path}\n@@\n-no such line\n+changed\n*** End Patch` }],
  ["move_file", { source: path, destination: "open/taken.md", copy: true, overwrite: true }],
  ["read_file", { path: "open/taken.md" }],
  ["move_file", { source: "open/moved.md", destination: path, copy: true, overwrite: true, force: true }],
  ["git_commit", { message: "Try", paths: [path] }],
  ["undo", { path, force: true }],
  ["undo", { path, ref: first, force: true }],
  ["move_file", { source: path, destination: "open/away", force: true }],
  ["delete_file", { path, confirm: true, force: true }],
];

const changesAround = (changeIds: string[]): Calls => [
  ["claim_task", { taskId: "T1" }],
  ["update_plan", { tasks: [{ id: "T1", files: ["**"] }] }],
  ["record_decision", { title: "Try", context: "A test", decision: "Go on" }],
  ["ask", { question: "May I?" }],
  ["write_file", { path: "open/new.md", content: "new\n" }],
  ["checkpoint", { summary: "All of it", paths: ["**"], status: "done" }],
  ["git_commit", { message: "All of it" }],
  ["git_branch", { action: "merge", name: "side" }],
  ["git_branch", { action: "switch", name: "side" }],
  ["git_branch", { action: "delete", name: "side" }],
  ["edit_files", { edits: [{ op: "regex", glob: "**", pattern: "o", replacement: "0" }], dryRun: true }],
  ["edit_files", { edits: [{ op: "regex", glob: "{open,shut}/**", pattern: "$", replacement: "!" }], force: true }],
  ...changeIds.map((changeId): Calls[0] => ["undo", { changeId, force: true }]),
  ["undo", { ref: "side", force: true }],
];

async function resourcesOf({ sdk }: TestClient) {
  const read = (name: string) =>
    sdk.readResource({ uri: `baton://workspace/${name}` }).then(
      () => name,
      () => undefined,
    );
  const listed = (await sdk.listResources()).resources.map(({ name }: any) => name);
  return { listed, read: (await Promise.all(ARTIFACTS.map(read))).filter(Boolean) };
}

const CREDENTIALS: [string, ConnectOptions, mayChange: (path: string) => boolean][] = [
  ["a reader", { role: "reader" }, () => false],
  ["a planner", { role: "planner" }, isPlainMarkdown],
  ["a builder", { role: "builder" }, (path) => !path.includes(".env")],
  ["a reader with path limits", { role: "reader", paths: LIMITED }, () => false],
  [
    "a planner with path limits",
    { role: "planner", paths: LIMITED },
    (path) => isInOpen(path) && isPlainMarkdown(path),
  ],
  ["a builder with path limits", { role: "builder", paths: LIMITED }, isInOpen],
];

test.for(CREDENTIALS)(
  "%s sees and changes nothing beyond its rights, through any tool",
  { timeout: 120_000 },
  async ([, credential, mayChange], t) => {
    needsPosix(t);
    const { baton, repo, first, owner, changeIds } = await busyProject();
    const client = await baton.connect(credential);
    const isForbidden = (path: string) =>
      !mayChange(path) && (credential.role === "reader" || !ARTIFACTS.includes(path));
    const forbiddenFiles = () => Object.entries(repo.tree()).filter(([path]) => isForbidden(path));
    const forbiddenEntries = () =>
      repo
        .git("ls-files", "--stage")
        .split("\n")
        .filter((line) => isForbidden(line.split("\t")[1]!));
    const before = {
      files: forbiddenFiles(),
      index: forbiddenEntries(),
      tips: repo.git("rev-parse", "--all").split("\n"),
    };

    const targets = [
      "open/link.md",
      "open/door/known.md",
      "shut/known.ts",
      "shut/known.md",
      "open/AGENTS.md",
      "open/.hidden/notes.md",
      "shut",
      "open/door",
      ".",
    ];
    const calls = [
      ...looksAround(first, changeIds),
      ...[...targets.slice(0, 3), ...targets.slice(-3), "open"].flatMap((path) => looksAt(path, first)),
      ...changesAround(changeIds),
      ...targets.flatMap((path) => changesAt(path, first)),
    ];
    expect([...new Set(calls.map(([tool]) => tool))].sort()).toEqual((await owner.toolNames()).sort());

    const revealing: string[] = [];
    for (const [tool, args] of calls) {
      const reply = JSON.stringify(await client.call(tool, args));
      const label = `${tool} ${JSON.stringify(args)}`;
      expect(reply, label).not.toMatch(/"INTERNAL"|Unknown argument/);
      expect(forbiddenFiles(), label).toEqual(before.files);
      if (CLOSED.test(reply)) revealing.push(`${label}: ${reply}`);
    }
    // Without limits the same calls do show those files, so the absence is not for want of asking.
    if (credential.paths) expect(revealing).toEqual([]);
    else expect(revealing.length).toBeGreaterThan(20);

    const committed = repo
      .git("log", "--format=", "--name-only", "--no-renames", "--all", "--not", ...before.tips)
      .split("\n");
    expect(committed.filter((path) => path !== "" && isForbidden(path))).toEqual([]);
    expect(forbiddenEntries()).toEqual(before.index);
    // What is allowed did go through.
    expect(committed.includes("open/new.md")).toBe(credential.role !== "reader");
  },
);

test("resources keep to path limits", async () => {
  const { baton, client } = await startInRepository({ files: { "open/a.ts": "" } });
  await client.ok("checkpoint", { summary: "Start" });
  await client.ok("record_decision", { title: "Try", context: "A test", decision: "Go on" });
  await client.ok("update_plan", { goal: "Finish", tasks: [{ title: "First" }] });
  const seenBy = async (name: string, paths?: string[]) =>
    resourcesOf(await baton.connect({ role: "reader", name, paths }));
  expect(await seenBy("whole")).toEqual({ listed: ARTIFACTS, read: ARTIFACTS });
  expect(await seenBy("plan", ["PLAN_LOG.md"])).toEqual({ listed: ["PLAN_LOG.md"], read: ["PLAN_LOG.md"] });
  expect(await seenBy("narrow", LIMITED)).toEqual({ listed: [], read: [] });
});
