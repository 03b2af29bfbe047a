// The commands of a server with several projects, as its owner types them.
import { cpSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually } from "../build/building.js";
import { spawnBaton, startBaton } from "../../support/baton.js";
import { connectOverStdio } from "../../support/client.js";
import { GitFolder } from "../../support/git.js";
import { needsPosix } from "../../support/programs.js";
import { startProjects } from "../../support/projects.js";
import { SignIn } from "../../support/sign-in.js";

test("a connector that works is granted a second project, and plans both with no restart or sign-in", async () => {
  const baton = await startBaton({ env: { STATE_DIR: undefined }, files: { "a.txt": "first" } });
  delete baton.env.WORKSPACE_ROOT;
  const web = new GitFolder(baton.outside.path("web")).write({ "a.txt": "web" });
  const token = (await new SignIn(baton).complete({}, { role: "planner" })).access_token;
  const [one, two] = [await baton.connect({ token }), await baton.connect({ token, era: 2026 })];
  const before = await one.sdk.listTools();

  const added = await baton.command("project", "add", web.root);
  expect(added.stdout).toContain("token grant claude --project web");
  expect(await one.sdk.listTools()).toEqual(before);
  expect((await one.fails("resume", { project: "web" })).suggestion).toBe("Name workspace.");
  expect((await baton.command("token", "grant", "claude", "--project", "web")).stdout).toBe(
    "claude is now planner in workspace; planner in web.\n",
  );

  const replies = await Promise.all([
    one.call("update_plan", { project: "workspace", goal: "An API", tasks: [{ title: "Serve" }] }),
    two.call("update_plan", { project: "WEB", goal: "A site" }),
  ]);
  expect(replies.map(({ structuredContent }) => structuredContent.project)).toEqual(["workspace", "web"]);
  expect(replies[1].text).toContain("\nProject: web");
  expect([baton.read("PROJECT_STATE.md"), web.read("PROJECT_STATE.md")]).toEqual([
    expect.stringContaining("An API"),
    expect.stringContaining("A site"),
  ]);
  expect((await baton.command("status")).stdout).toMatch(/^workspace +An API \(1 task.*\nweb +A site\n$/);
  expect((await baton.command("history")).stderr).toContain("Pass --project with one of workspace, web.");

  // Beside the server, and from within the folder, the same state is found.
  const env = baton.env;
  const local = await connectOverStdio(
    { command: process.execPath, args: baton.nodeArguments(web.root, "--stdio"), env },
    2025,
  );
  await local.ok("update_plan", { tasks: [{ title: "Style", files: ["notes.md"] }] });
  await local.ok("claim_task", { agent: "desktop" });
  expect((await two.fails("write_file", { project: "web", path: "notes.md", content: "x" })).code).toBe("CLAIMED");
  expect((await local.fails("resume", { project: "workspace" })).suggestion).toBe("Name web.");
  const { changeId } = await local.ok("write_file", { path: "notes.md", content: "y", agent: "desktop" });
  expect((await two.ok("history", { project: "web" })).changes[0].changeId).toBe(changeId);
  await local.close();
  baton.cwd = web.root;
  expect((await baton.command("status")).stdout).toContain("held by desktop");
  expect((await baton.command("token", "list")).stdout).toMatch(
    /claude +planner .* workspace\nclaude +planner .* web\n/,
  );
  const { calls } = await baton.inside.audit.recent({ tool: "claim_task" });
  expect(calls).toMatchObject([{ project: "web", agent: "desktop" }]);

  const files = web.tree();
  await baton.command("project", "remove", "web");
  expect((await two.fails("resume", { project: "web" })).code).toBe("NOT_FOUND");
  expect([web.tree(), await one.sdk.listTools()]).toEqual([files, before]);
  await baton.command("project", "add", ".", "--name", "site");
  baton.env.WORKSPACE_ROOT = baton.root;
  await baton.restart();
  expect((await two.ok("history", { project: "site" })).changes[0].changeId).toBe(changeId);
});

test("a role that is copied to another project keeps its limit on paths", async () => {
  const { baton, tokenFor } = await startProjects({ web: {}, app: {} });
  const client = await baton.connect({ token: tokenFor("writer", { workspace: { paths: ["docs/**"] } }) });
  await baton.command("token", "grant", "writer", "--project", "web");
  await baton.command("token", "grant", "writer", "--project", "app", "--role", "builder");
  const write = (project, path) => client.call("write_file", { project, path, content: "x" });
  const replies = [await write("web", "a.ts"), await write("web", "docs/a.md"), await write("app", "a.ts")];
  expect(replies.map(({ isError }) => isError)).toEqual([true, undefined, undefined]);
});

test("a folder that overlaps a project, state or settings is refused, and nothing is listed", async (t) => {
  needsPosix(t);
  const { baton, web } = await startProjects({ web: { "sub/": "", "in.json": "{}" } });
  const { outside } = baton;
  outside.write({ "other/web/": "", "new/": "", "hide.json": '{"tools":{"hide":["undo"]}}', "state/below/": "" });
  symlinkSync(web.root, outside.path("link"));
  const refusals = {
    "is the project web already": [outside.path("link")],
    "lies within the project web": [web.path("sub")],
    "holds the project workspace": [outside.root],
    "holds the folder for Baton's state": [outside.path("home")],
    "lies within the server's state folder": [outside.path("state/below")],
    "would both be named web": [outside.path("other/web")],
    "There is no folder": [outside.path("missing")],
    "must start with a letter": [outside.path("new"), "--name", "a,b"],
    "is inside the project web": [outside.path("new"), "--config", web.path("in.json")],
    "holds for a whole server": [outside.path("new"), "--config", outside.path("hide.json")],
  };
  for (const [message, args] of Object.entries(refusals))
    expect(await baton.command("project", "add", ...args)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(message),
    });
  expect(baton.inside.list.all().map(({ name }) => name)).toEqual(["workspace", "web"]);
});

test("each project has its own check, scripts and hooks, and a change of them holds at once", async (t) => {
  needsPosix(t);
  const env = { TOOLSETS: "+run", RUN_SANDBOX: "off" };
  const config = { scripts: { deploy: "true" }, hooks: { beforeChange: [{ command: "false", sandbox: false }] } };
  const { baton, connectTo } = await startProjects({ web: {} }, { env, config });
  const [first, web] = [await connectTo("first", { workspace: {} }), await connectTo("web", { web: {} })];
  const scriptsOf = async (client) =>
    /Scripts: [^.]*/.exec(
      (await client.sdk.listTools()).tools.find(({ name }) => name === "run_command").description,
    )?.[0];
  await web.ok("write_file", { path: "a.txt", content: "a" });
  await first.fails("write_file", { path: "a.txt", content: "a" });
  expect([await scriptsOf(first), await scriptsOf(web)]).toEqual(["Scripts: deploy", undefined]);

  const own = baton.outside.write({ "web.json": '{"scripts":{"greet":"echo hello"}}' }).path("web.json");
  await baton.command("project", "set", "web", "--config", own, "--check", "test -f b.txt");
  expect([await scriptsOf(first), await scriptsOf(web)]).toEqual(["Scripts: deploy", "Scripts: greet"]);
  expect((await web.ok("run_command", { script: "greet" })).output).toBe("hello\n");
  baton.outside.write({ "web.json": '{"scripts":{"greet":"echo again"}}' });
  await baton.command("project", "set", "web", "--config", own);
  expect((await web.ok("run_command", { script: "greet" })).output).toBe("again\n");
  await web.ok("update_plan", { tasks: [{ title: "One" }] });
  await web.ok("claim_task");
  await web.ok("write_file", { path: "c.txt", content: "c" });
  expect((await web.fails("checkpoint", { summary: "Done", status: "done" })).message).toContain("test -f b.txt");
  expect(baton.inside.project.projectCheck.command).toBeUndefined();
});

test("a backup and the doctor cover every project, and one that is missing or broken stops no other", async (t) => {
  needsPosix(t);
  const { baton, web, gone } = await startProjects({ web: {}, gone: {} }, { env: { PROJECT_IDLE_SECONDS: "1" } });
  const owner = await baton.connect();
  renameSync(gone.root, `${gone.root}-away`);
  const { changeId } = await owner.ok("write_file", {
    project: "web",
    path: "README.md",
    content: "New\n",
    force: true,
  });
  expect((await owner.fails("read_file", { project: "gone", path: "README.md" })).message).toContain("gone is away");
  expect(gone.exists("")).toBe(false);
  expect((await owner.ok("resume")).projects.map(({ problem }) => problem)).toEqual([
    undefined,
    undefined,
    expect.stringContaining("away"),
  ]);
  const findings = JSON.parse((await baton.command("doctor", "--json")).stdout);
  expect(findings.filter(({ status }) => status === "fail")).toMatchObject([{ subject: "gone: Workspace" }]);
  expect(findings).toContainEqual(expect.objectContaining({ subject: "web: Store", status: "ok" }));

  renameSync(baton.root, `${baton.root}-away`);
  expect(await (await fetch(`${baton.origin}/health`)).json()).toMatchObject({ status: "degraded" });
  await owner.ok("read_file", { project: "web", path: "README.md" });
  const copy = baton.outside.path("copy");
  expect((await baton.command("backup", web.path("copy"))).stderr).toContain("where agents could read its keys");
  expect((await baton.command("backup", copy)).exitCode).toBe(0);
  renameSync(`${baton.root}-away`, baton.root);

  await baton.stop();
  rmSync(baton.stateFolder, { recursive: true });
  cpSync(copy, baton.stateFolder, { recursive: true });
  await baton.start();
  await owner.ok("undo", { project: "web", changeId });
  expect(web.read("README.md")).toBe("A project\n");
});

test("the folders of one start go with the next, and each keeps its state in whichever order they come", async () => {
  const baton = await spawnBaton({ files: { "a.txt": "first" } });
  const web = new GitFolder(baton.outside.path("web")).write({ "a.txt": "web" });
  const names = async () => (await (await baton.connect()).ok("resume")).projects?.map(({ name }) => name);
  const { changeId } = await (await baton.connect()).ok("write_file", { path: "b.txt", content: "b" });
  await baton.restart({ args: [web.root, baton.root] }).catch(() => {});
  expect(baton.stderr).toContain("belongs to the workspace");
  await baton.start({ args: [baton.root, web.root] });
  expect(await names()).toEqual(["workspace", "web"]);
  await baton.restart({ args: [web.root, baton.root] });
  await eventually(() => baton.stdout).toContain(`To keep them, name ${baton.root} first.`);
  expect((await (await baton.connect()).ok("history", { project: "workspace" })).changes).toMatchObject([{ changeId }]);
  await baton.restart({ args: [baton.root] });
  expect(await names()).toBeUndefined();
});
