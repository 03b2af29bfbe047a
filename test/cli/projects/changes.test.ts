// Projects whose folders, names and servers change.
import { cpSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { listProjectsOfStart } from "../../../src/cli/projects/at-start.js";
import { noteChosen } from "../../../src/cli/projects/known-states.js";
import { nameOfFolder, projectsOf } from "../../../src/cli/projects/list.js";
import { startBaton } from "../../support/baton.js";
import { needsPosix } from "../../support/programs.js";
import { startProjects } from "../../support/projects.js";

const withoutStateDir = () => ({ env: { STATE_DIR: undefined } });

test("a credential does not follow a link that has taken the place of its project", async (t) => {
  needsPosix(t);
  const { baton, web, closed, connectTo } = await startProjects({ web: {}, closed: { "a.txt": "closed" } });
  rmSync(web.root, { recursive: true });
  symlinkSync(closed.root, web.root);
  const agent = await connectTo("agent", { web: {} });
  expect((await agent.fails("read_file", { path: "a.txt" })).message).toBe("The project web cannot be opened.");
  expect((await baton.command("status", "--project", "web")).stderr).toContain(`now leads to ${closed.root}`);
});

test("a folder that takes over a name does not get the calls and metrics of the former one", async () => {
  const { baton, tokenFor } = await startProjects({ web: {} });
  const owner = await baton.connect();
  await owner.ok("write_file", { project: "web", path: "former.txt", content: "" });
  const root = baton.outside.write({ "other/": "" }).path("other");
  baton.inside.list.update(() => [{ name: "web", root, isFirst: false }]);
  await owner.ok("list_files", { project: "web" });
  const headers = { authorization: `Bearer ${tokenFor("heir", { web: { role: "owner" } })}` };
  for (const path of ["/dashboard/api/calls", "/dashboard/api/figures", "/metrics"]) {
    const text = await (await fetch(baton.origin + path, { headers })).text();
    expect(
      text.match(/(?<=tool"?[:=]")\w+/g)?.filter((tool) => tool !== "list_files"),
      path,
    ).toEqual([]);
  }
});

test("a further project does not pass for a server, also once it is removed", async () => {
  const { baton } = await startProjects({ web: {} }, withoutStateDir());
  delete baton.env.WORKSPACE_ROOT;
  noteChosen(baton.inside.store, Date.now(), process.pid);
  await (await baton.connect()).ok("resume", { project: "web" });
  expect((await baton.command("project", "add", baton.root)).stderr).toContain("is the project workspace already");
  expect(await baton.command("project", "remove", "web")).toMatchObject({ stdout: expect.stringContaining("Removed") });
  expect((await baton.command("project", "list")).stdout).toMatch(/^NAME.*\nworkspace .*\n$/);
});

test("a named project is that of the server at hand, though another serves it too", async () => {
  const { baton, web } = await startProjects({ web: {} }, withoutStateDir());
  const second = await startBaton({ beside: baton, env: { STATE_DIR: undefined, WORKSPACE_ROOT: web.root } });
  noteChosen(second.inside.store, Date.now() + 1000, process.pid);
  await baton.command("token", "create", "ci", "--role", "reader", "--project", "web");
  expect(baton.server!.tokens.list()).toMatchObject([{ name: "ci" }]);
});

test("a folder that moves after a backup was restored keeps the history since", async () => {
  const { baton, web } = await startProjects({ web: {} }, withoutStateDir());
  const write = async (path: string) => (await baton.connect()).ok("write_file", { project: "web", path, content: "" });
  const [state, copy, moved] = [baton.inside.store.folder, baton.outside.path("copy"), baton.outside.path("moved")];
  await write("before.txt");
  await baton.command("backup", copy);
  await baton.stop();
  cpSync(copy, state, { recursive: true });
  await baton.start();
  await write("since.txt");
  await baton.stop();
  renameSync(web.root, moved);
  await baton.command("project", "add", moved);
  expect((await baton.command("history", "--project", "moved")).stdout).toContain("since.txt");
});

test("names come from folders, and the first project's gives way to a further one's", () => {
  const folders = ["My Site (2)", "-x", "._a_", "a,b=c", "日本語", "…"];
  expect(folders.map(nameOfFolder)).toEqual(["My-Site-2", "x", "a_", "a-b-c", "日本語", "project"]);
  const saved = JSON.stringify([{ name: "Web", root: "/b/web", isFirst: false }]);
  expect(projectsOf("/a/web", saved).map(({ name }) => name)).toEqual(["web-first", "Web"]);
});

test("a command that runs while its project's settings change stays in reach, and the change follows it", async (t) => {
  needsPosix(t);
  const { baton, connectTo } = await startProjects({ web: {} }, { env: { TOOLSETS: "+run", RUN_SANDBOX: "off" } });
  const agent = await connectTo("agent", { web: {} });
  const { processId } = await agent.ok("run_command", { command: "cat", background: true });
  const file = baton.outside.write({ "web.json": '{"scripts":{"greet":"echo hello"}}' }).path("web.json");
  expect((await baton.command("project", "set", "web", "--config", file)).stderr).toContain("until they have ended");
  expect((await agent.ok("process", { action: "stop", processId })).state).toBe("stopped");
  expect((await agent.ok("run_command", { script: "greet" })).output).toBe("hello\n");
  expect((await baton.command("project", "set", "web", "--config", "")).exitCode).toBe(0);
  expect((await agent.call("run_command", { script: "greet" })).isError).toBe(true);
});

test("a command stays in reach also when its project's settings change there and back", async (t) => {
  needsPosix(t);
  const { baton, connectTo } = await startProjects({ web: {} }, { env: { TOOLSETS: "+run", RUN_SANDBOX: "off" } });
  const agent = await connectTo("agent", { web: {} });
  const setSetup = (setup?: string) =>
    baton.inside.list.update((_first, further) => further.map((each) => ({ ...each, setup })));
  for (const setup of ["true", undefined]) {
    await agent.ok("list_files");
    setSetup(setup);
  }
  const { processId } = await agent.ok("run_command", { command: "cat", background: true });
  setSetup("false");
  expect((await agent.ok("process", { action: "stop", processId })).state).toBe("stopped");
});

test("what a running server keeps for itself is refused, also in a shell that lacks its settings", async () => {
  const { baton, web } = await startProjects({ web: {} });
  await baton.stop();
  const outside = baton.outside.write({ "docs/web.json": "{}", "cache/": "", "trees/": "", "free/": "" });
  const [docs, RUN_WRITABLE, WORKTREE_DIR] = ["docs", "cache", "trees"].map((name) => outside.path(name));
  const shell = { ...baton.env };
  Object.assign(baton.env, { MOUNTS: `docs=${docs}`, RUN_WRITABLE, WORKTREE_DIR });
  await baton.start();
  await listProjectsOfStart(baton.inside);
  for (const name of ["MOUNTS", "RUN_WRITABLE", "WORKTREE_DIR"]) baton.env[name] = shell[name];

  const refusals = await Promise.all([
    ...[docs, RUN_WRITABLE, WORKTREE_DIR].map((folder) => baton.command("project", "add", folder)),
    baton.command("project", "set", "web", "--config", outside.path("docs/web.json")),
  ]);
  expect(refusals.map(({ stderr }) => stderr)).toEqual(
    ["mount docs already", "RUN_WRITABLE", "worktrees", "inside the first project's mount docs"].map((words) =>
      expect.stringContaining(words),
    ),
  );
  await baton.command("project", "add", outside.path("free"));
  expect(baton.inside.list.all().map(({ root }) => root)).toEqual([baton.root, web.root, outside.path("free")]);
});

test("the rights in a removed project are still listed and can be revoked, since they hold again when it is added", async () => {
  const { baton, web, tokenFor } = await startProjects({ web: {} });
  tokenFor("ci", { workspace: { role: "reader" }, web: {} });
  await baton.command("project", "remove", "web");
  const rows = (await baton.command("token", "list")).stdout.split("\n").map((line) => line.split(/ {2,}/));
  expect(rows.slice(1, -1).map((cells) => [cells[1], cells.at(-1)])).toEqual([
    ["reader", "workspace"],
    ["builder", `${web.root} (removed)`],
  ]);

  const revoke = (project: string) => baton.command("token", "revoke", "ci", "--project", project);
  expect((await revoke(`${web.root}s`)).stderr).toContain(`Name one of workspace, ${web.root}.`);
  expect((await revoke(web.root)).stdout).toBe("ci is now reader.\n");
  expect((await baton.command("token", "list")).stdout).not.toContain("removed");
});

test("a client's token gets a free name also in a project whose name has capitals", async () => {
  const { baton, tokenFor } = await startProjects({ Web: {} });
  tokenFor("cursor@Web", { Web: {} });
  const { stdout } = await baton.command("connect", "cursor", "--install", "--project", "Web");
  expect(stdout).toContain("Made the token cursor@Web-local");
});
