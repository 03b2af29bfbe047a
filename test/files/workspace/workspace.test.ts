import { execFileSync } from "node:child_process";
import { renameSync, symlinkSync } from "node:fs";
import { beforeEach, describe, expect, test } from "vitest";
import { openFile } from "../../../src/files/workspace/open-file.js";
import { parsePath } from "../../../src/files/workspace/spelling.js";
import { Workspace } from "../../../src/files/workspace/workspace.js";
import { type Files, temporaryFolder } from "../../support/folder.js";
import { needsPosix } from "../../support/programs.js";

async function open(files: Files = {}, settings: object = {}) {
  const outside = temporaryFolder({ "app/src/a.ts": "a", "app-old/x": "outside", ...files });
  const defaults = { root: outside.path("app"), readOnly: false, mounts: [], protectedPaths: [], allowedSecrets: [] };
  return { outside, workspace: await Workspace.open({ ...defaults, ...settings }) };
}

/** The path's name in the workspace, or the code of its refusal. */
const judge = (workspace: Workspace, path: string, access: "read" | "write" = "read") =>
  workspace.resolve(path, access).then(
    ({ relative }) => relative,
    ({ code }) => code,
  );

test("every spelling of a place inside gives one name", async () => {
  const { workspace } = await open();
  const { root } = workspace;
  for (const path of ["", ".", "./", "/", root, `${root}/`]) expect(await judge(workspace, path)).toBe(".");
  for (const path of ["src\\a.ts", "./src//a.ts", "src/../src/a.ts", `${root}/src/a.ts`]) {
    expect(await judge(workspace, path)).toBe("src/a.ts");
  }
  await expect(workspace.resolve("/src/a.ts", "read")).rejects.toMatchObject({
    code: "OUTSIDE_WORKSPACE",
    suggestion: expect.stringContaining("src/a.ts"),
  });
});

test("a place outside is refused in the same words whether or not it exists", async () => {
  const { workspace } = await open();
  for (const path of ["..", "../x", "..\\x", "src/../../x", `${workspace.root}-old/x`, "\\\\host\\share\\x", "Q:\\x"]) {
    expect(await judge(workspace, path), path).toBe("OUTSIDE_WORKSPACE");
  }
  const refusal = (path: string) => workspace.resolve(path, "read").catch((e) => e.message + e.suggestion);
  expect(await refusal("../app-old/x")).toBe(await refusal("../app-old/missing"));
  expect(await judge(workspace, "src/a.ts\0.md")).toBe("INVALID_ARGUMENT");
});

test("odd but ordinary names can be written, and treacherous ones cannot", async () => {
  const { workspace } = await open();
  for (const name of ["a..b", "..notes", "a b", "%20", "%2e%2e/x", "[id].tsx", "-rf", "日本語.txt", "console.log"]) {
    expect(await judge(workspace, name, "write")).toBe(name);
  }
  for (const name of ["NUL", "src/con.txt", "COM1/x", "a.txt:stream", "gpj.\u202eexe"]) {
    expect(await judge(workspace, name, "write"), name).toBe("INVALID_ARGUMENT");
  }
});

test("names that only Windows cannot hold are refused only there", async () => {
  const { workspace } = await open();
  for (const name of ["what?.md", "a|b.txt", "notes."]) {
    expect(await judge(workspace, name, "write")).toBe(process.platform === "win32" ? "INVALID_ARGUMENT" : name);
  }
});

test("git's folder and secrets are closed under every alias", async () => {
  const { workspace } = await open({}, { protectedPaths: ["private"], allowedSecrets: ["test/*.pem"] });
  const git = ["sub/.git/config", ".GIT/config", ".git./config", "GIT~1/config", ".git", ".g\u200cit/x"];
  const secrets = [".env", "a/.ENV.local", ".env ", "id_rsa", "tls/server.key", ".ssh/config", "a/Private/x"];
  for (const path of [...git, ...secrets]) expect(await judge(workspace, path), path).toBe("PROTECTED_PATH");
  // Windows refuses every name of a stream before it looks at what the name is.
  expect(await judge(workspace, ".git::$I/x")).toBe(
    process.platform === "win32" ? "INVALID_ARGUMENT" : "PROTECTED_PATH",
  );
  for (const path of [".gitignore", ".github/ci.yml", ".env.example", "id_rsa.pub", "env.ts", "test/a.pem"]) {
    expect(await judge(workspace, path, "write")).toBe(path);
  }
});

test.each(["[ab]/s", "[ab]\\s", "\\[ab]\\s", "\\[ab]", "\\{a,b}"])(
  "the protected path %s covers what its brackets stand for, whatever is on disk",
  async (glob) => {
    const { workspace } = await open({ "app/[ab]/s": "", "app/{a,b}/s": "" }, { protectedPaths: [glob] });
    expect(await judge(workspace, "a/s")).toBe("PROTECTED_PATH");
  },
);

test("a planner writes only plain Markdown, and path limits hold", async () => {
  const { workspace } = await open();
  const planner = workspace.as({ name: "p", role: "planner" });
  expect(await judge(planner, "docs/plan.md", "write")).toBe("docs/plan.md");
  for (const path of ["src/a.ts", "AGENTS.md", "sub/claude.md", ".github/x.md"]) {
    expect(await judge(planner, path, "write"), path).toBe("FORBIDDEN");
  }
  const narrow = workspace.as({ name: "n", role: "builder", paths: ["docs/**"] });
  expect(await judge(narrow, "docs/a/b.txt", "write")).toBe("docs/a/b.txt");
  for (const path of ["src/a.ts", "src/missing.ts", "docs-old/x", "docs/../src/a.ts"]) {
    expect(await judge(narrow, path), path).toBe("FORBIDDEN");
  }
});

test("Windows paths are understood on Windows and under WSL", () => {
  const onWindows = (path: string) => parsePath(path, [{ name: "", absolute: "C:\\App" }], { isWindows: true });
  expect(onWindows("c:\\app\\src\\a.ts")).toEqual(["src", "a.ts"]);
  for (const path of ["D:\\App\\a", "C:\\App-old\\a", "\\\\?\\C:\\x"]) expect(() => onWindows(path)).toThrow("outside");
  for (const path of ["C:a", "aux"]) expect(() => onWindows(path)).toThrow("on Windows");

  const underWsl = (absolute: string, path: string) =>
    parsePath(path, [{ name: "", absolute }], { isWindows: false, wslDistribution: "Debian" });
  expect(underWsl("/mnt/c/app", "C:\\app\\a.ts")).toEqual(["a.ts"]);
  expect(underWsl("/srv/app", "\\\\wsl.localhost\\Debian\\srv\\app\\a.ts")).toEqual(["a.ts"]);
  expect(() => underWsl("/srv/app", "\\\\wsl$\\Other\\srv\\app\\a.ts")).toThrow("outside");
});

describe("with links", () => {
  beforeEach((t) => needsPosix(t));

  test("the real location is what is judged", async () => {
    const { workspace } = await open({
      "app/.env": "secret",
      "app/in": { link: "src" },
      "app/file": { link: "../app-old/x" },
      "app/folder": { link: "../app-old" },
      "app/dangling": { link: "../app-old/new" },
      "app/notes.md": { link: "src/a.ts" },
      "app/innocent": { link: ".env" },
    });
    expect(await workspace.resolve("in/a.ts", "write")).toMatchObject({
      relative: "in/a.ts",
      realRelative: "src/a.ts",
    });
    for (const path of ["file", "folder/x", "folder/new/deep", "dangling", "file/below"]) {
      expect(await judge(workspace, path, "write"), path).toBe("OUTSIDE_WORKSPACE");
    }
    expect((await workspace.resolve("folder", "write", { followLink: false })).realRelative).toBe("folder");
    expect(await judge(workspace, "innocent")).toBe("PROTECTED_PATH");
    expect(await judge(workspace.as({ name: "p", role: "planner" }), "notes.md", "write")).toBe("FORBIDDEN");
  });

  test("a root that is a link works by either spelling", async () => {
    const outside = temporaryFolder({ "réal app/a": "", alias: { link: "réal app" } });
    const { workspace } = await open({}, { root: outside.path("alias/") });
    for (const path of ["alias/a", "réal app/a"]) expect(await judge(workspace, outside.path(path))).toBe("a");
  });

  test("a folder swapped for a link after the check is noticed on the opened file", async () => {
    const { workspace, outside } = await open({ "app-old/a.ts": "outside" });
    const path = await workspace.resolve("src/a.ts", "read");
    renameSync(outside.path("app/src"), outside.path("app/was-src"));
    symlinkSync("../app-old", outside.path("app/src"));
    await expect(openFile(path)).rejects.toMatchObject({ code: "CONFLICT" });
  });

  test("a named pipe is refused without waiting for a writer", async () => {
    const { workspace, outside } = await open();
    execFileSync("mkfifo", [outside.path("app/pipe")]);
    await expect(openFile(await workspace.resolve("pipe", "read"))).rejects.toMatchObject({ code: "NOT_TEXT" });
  });

  test("a mount has the same confinement, and may be read-only", async () => {
    const docs = temporaryFolder({ "docs/a.md": "", "docs/up": { link: ".." } });
    const { workspace } = await open({}, { mounts: [{ name: "docs", folder: docs.path("docs"), readOnly: true }] });
    expect(await judge(workspace, docs.path("docs/a.md"))).toBe("docs/a.md");
    expect(await judge(workspace, "docs/a.md", "write")).toBe("FORBIDDEN");
    expect(await judge(workspace, "docs/up/x")).toBe("OUTSIDE_WORKSPACE");
  });
});

test("a name that only looks the same finds the file, so that a write makes no twin", async () => {
  const { workspace, outside } = await open({ "app/cafe\u0301.txt": "", "app/Shot 1\u202fPM.png": "" });
  expect((await workspace.resolve("caf\u00e9.txt", "write")).real).toBe(outside.path("app/cafe\u0301.txt"));
  expect(await judge(workspace, "Shot 1 PM.png")).toBe("Shot 1\u202fPM.png");
});
