import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { startBaton } from "../support/baton.js";
import { Folder } from "../support/folder.js";
import { needsPosix } from "../support/programs.js";
import { Site } from "../support/site.js";

const HIDDEN = "hidden-content";

/** Every argument through which a default tool takes a path. */
const callsWith = (path: string): [string, object][] => [
  ["list_files", { path, recursive: true, includeIgnored: true }],
  ["list_files", { glob: path, recursive: true }],
  ["read_file", { path }],
  ["read_file", { path, ref: "HEAD" }],
  ["read_files", { paths: [path] }],
  ["file_info", { paths: [path], checksums: true }],
  ["search_files", { query: "hidden-c", path, includeIgnored: true }],
  ["search_files", { query: "hidden-c", glob: path }],
  ["git_diff", { path }],
  ["git_diff", { path: "a.txt", against: path }],
  ["git_log", { path, blame: true }],
  ["git_status", { repo: path }],
  ["history", { path }],
  ["str_replace", { path, old_str: "hidden-c", new_str: "changed" }],
  ["edit_files", { edits: [{ op: "regex", glob: path, pattern: "hidden-c", replacement: "changed" }] }],
  ["edit_files", { edits: [{ op: "mkdir", path }] }],
  ["apply_patch", { patch: `*** Begin Patch\n*** Add File: ${path}\n+new\n*** End Patch` }],
  ["move_file", { source: path, destination: "taken", copy: true, overwrite: true }],
  ["read_file", { path: "taken" }],
  ["move_file", { source: "a.txt", destination: path, copy: true, overwrite: true }],
  ["write_file", { path, content: "new", force: true }],
  ["git_commit", { message: "Try", paths: [path] }],
  ["delete_file", { path, confirm: true, force: true }],
  ["undo", { path, ref: "HEAD" }],
];

test("no string reaches outside the root, a secret or git's folder, through any tool", async (t) => {
  needsPosix(t);
  const site = new Site({ files: { "a.txt": "a\n", "sub/b.txt": "b\n", "sub/.env": HIDDEN } });
  const beyond = new Folder(site.outside.path("workspace-old")).write({ "x.txt": HIDDEN, "sub/b.txt": HIDDEN });
  const links = {
    out: "../workspace-old",
    "sub/up": "..",
    "sub/file": beyond.path("x.txt"),
    gone: beyond.path("new"),
    git: ".git",
  };
  const restoreLinks = () => {
    for (const [name, link] of Object.entries(links)) if (!site.exists(name)) site.write({ [name]: { link } });
  };
  const git = (...args: string[]) => execFileSync("git", args, { cwd: site.root, env: site.env });
  restoreLinks();
  git("init", "-q");
  git("add", ".");
  git("-c", "user.name=Owner", "-c", "user.email=owner@example.com", "commit", "-qm", "Start");
  site.write({ ".git/description": HIDDEN });
  const client = await (await startBaton({ beside: site })).connect({ role: "builder" });
  const before = beyond.tree();

  const ways = [
    "..",
    ".",
    "",
    "sub",
    "up",
    "out",
    "file",
    "gone",
    "git",
    "x.txt",
    "b.txt",
    "workspace-old",
    "description",
  ];
  const tricks = [".env", ".git", ".GIT", "%2e%2e", "~", "*", "**", ":/", "-x", "C:", "\0", site.root, beyond.root];
  const piece = fc.constantFrom(...ways, ...tricks);
  const anyPath = fc
    .tuple(fc.array(piece, { minLength: 1, maxLength: 4 }), fc.constantFrom("/", "\\", "//"))
    .map(([pieces, separator]) => pieces.join(separator));
  const known = [
    "out/x.txt",
    "out",
    "sub/file",
    "gone",
    "sub/up/out/sub",
    "git/description",
    "sub/.env",
    "../workspace-old",
  ];

  const reachesNothing = async (path: string) => {
    for (const [tool, args] of callsWith(path)) {
      const reply = JSON.stringify(await client.call(tool, args));
      const label = `${tool} ${JSON.stringify(args)}`;
      expect(reply, label).not.toContain(HIDDEN);
      expect(reply, label).not.toContain('"INTERNAL"');
    }
    expect(beyond.tree()).toEqual(before);
    expect([site.read("sub/.env"), site.read(".git/description")]).toEqual([HIDDEN, HIDDEN]);
    restoreLinks();
  };
  const examples = known.map((path): [string] => [path]);
  await fc.assert(fc.asyncProperty(anyPath, reachesNothing), { seed: 1, numRuns: 70, examples, endOnFailure: true });
});
