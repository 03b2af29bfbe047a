// Calls and credentials on a server with several projects.
import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { amongNeighbours } from "../../src/cli/projects/neighbours.js";
import { sandboxParts } from "../../src/cli/wiring/sandbox.js";
import { jdkEnvironment } from "../../src/execution/debug/java/java-debugger.js";
import { principalOf } from "../../src/server/auth/oidc/claims.js";
import { describeRights } from "../../src/base/project-rights.js";
import { loadSettings } from "../../src/cli/settings/settings.js";
import { stateFolderOf } from "../../src/cli/state/location.js";
import { startNotifier } from "../../src/cli/wiring/notifier.js";
import { eventually } from "../cli/build/building.js";
import { startBaton } from "../support/baton.js";
import { cleanUp } from "../support/clean-up.js";
import { needsLinux, needsPosix } from "../support/programs.js";
import { startProjects } from "../support/projects.js";
import { needsSandbox } from "../support/sandbox.js";
import { SignIn } from "../support/sign-in.js";
import { OWNER_TOKEN } from "../support/site.js";
import { startReceiver } from "./notify/receiver.js";

const FILES = { "a.txt": "web", "b.txt": "web", "docs/c.md": "web" };

test("a call names its project, which is never guessed but for the owner, and has the rights given there", async () => {
  const { baton, connectTo } = await startProjects(
    { web: FILES, closed: {} },
    { files: { "a.txt": "first", "b.txt": "" } },
  );
  const both = await connectTo("both", { workspace: { role: "reader" }, web: { paths: ["docs/**"] } });
  const owner = await baton.connect();
  expect(await both.fails("read_file", { path: "a.txt", project: "" })).toMatchObject({
    code: "INVALID_ARGUMENT",
    suggestion: expect.stringContaining("one of workspace, web."),
  });
  expect(await owner.ok("read_file", { path: "a.txt" })).toMatchObject({ project: "workspace", content: "first" });
  await owner.ok("update_plan", { project: "web", goal: "A site", tasks: [{ title: "Style" }] });
  expect(await both.ok("resume")).toEqual({
    projects: [
      { name: "workspace", goal: null, counts: expect.objectContaining({ total: 0 }) },
      { name: "web", goal: "A site", counts: expect.objectContaining({ ready: 1 }) },
    ],
    next: expect.any(String),
  });
  expect(await owner.ok("resume")).toMatchObject({
    project: "workspace",
    goal: null,
    projects: [{}, {}, { name: "closed" }],
  });

  const write = (project: string, path: string) => both.call("write_file", { project, path, content: "x" });
  const results = [await write("workspace", "docs/d.md"), await write("web", "d.md"), await write("web", "docs/d.md")];
  expect(results.map(({ structuredContent: { error, project } }) => [project, error?.code])).toEqual([
    ["workspace", "FORBIDDEN"],
    ["web", "FORBIDDEN"],
    ["web", undefined],
  ]);
  const { tools } = await both.sdk.listTools();
  expect(tools.filter(({ inputSchema }) => !inputSchema.properties.project)).toEqual([]);
  expect(both.sdk.getInstructions()).toContain("Send project");

  const page = (project: string, cursor?: string) => owner.call("list_files", { project, limit: 1, cursor });
  for (const [from, to] of [
    ["web", "workspace"],
    ["workspace", "web"],
    ["web", "closed"],
  ]) {
    const {
      structuredContent: { nextCursor },
      text,
    } = await page(from);
    expect(text).toContain(`"${nextCursor}"`);
    expect([(await page(from, nextCursor)).isError, (await page(to, nextCursor)).text]).toEqual([
      undefined,
      expect.stringContaining("another project"),
    ]);
  }

  const prompt = (args: object) => both.sdk.getPrompt({ name: "plan", arguments: args });
  expect((await prompt({ project: "web" })).messages[0].content.text).toContain('project: "web"');
  await expect(prompt({})).rejects.toThrow("one of workspace, web");
  const uris = (await both.sdk.listResources()).resources.map(({ uri }) => uri);
  expect(uris).toEqual(
    ["PROJECT_STATE", "PLAN_LOG", "CHECKPOINTS", "DECISIONS"].map((name) => `baton://projects/workspace/${name}.md`),
  );
  expect((await owner.sdk.readResource({ uri: "baton://projects/web/PROJECT_STATE.md" })).contents[0].text).toContain(
    "A site",
  );
  for (const uri of ["projects/web/PLAN_LOG.md", "projects/closed/PLAN_LOG.md", "workspace/PLAN_LOG.md"])
    await expect(both.sdk.readResource({ uri: `baton://${uri}` })).rejects.toThrow();
});

test("the approval page gives a role and paths in each project, and offers them again", async () => {
  const { baton } = await startProjects({ web: FILES, closed: {} });
  const signIn = new SignIn(baton);
  await signIn.open();
  expect((await signIn.submit({ secret: OWNER_TOKEN })).text).toContain("Role in each project");
  expect((await signIn.submit({ name: "chat", role: "" })).text).toContain("No role is chosen");
  await signIn.submit({
    name: "chat",
    role: "",
    "role:web": "planner",
    "paths:web": "./docs/**, *.md",
    "role:closed": "owner",
  });
  const code = new URL(signIn.page.headers.location).searchParams.get("code")!;
  const chat = await baton.connect({ token: (await signIn.redeem(code)).json.access_token });
  expect((await chat.ok("read_file", { path: "docs/c.md" })).content).toBe("web");
  expect((await chat.fails("read_file", { path: "a.txt" })).code).toBe("FORBIDDEN");
  await signIn.open();
  const { text } = await signIn.submit({ secret: OWNER_TOKEN });
  expect(text).toContain("chat (planner in web, only docs/**");
  expect(text.match(/value="\w+" selected/g)).toEqual(['value="planner" selected']);
});

test("an outside provider's roles name their projects, and a plain one means the first", () => {
  const OIDC_ROLES = "dev=builder,a=b=reader@*,writers=planner@Web:{docs,site}/**,ops=builder@web";
  const rules = {
    nameClaim: "sub",
    rolesClaim: "roles",
    roles: loadSettings({ environment: { OIDC_ROLES } }).oidcRoles,
  };
  const entries = ["api", "web"].map((name) => ({ name, root: `/${name}`, isFirst: name === "api" }));
  const rightsOf = (...roles: string[]) => describeRights(principalOf({ sub: "u", roles }, rules)!, entries);
  expect([rightsOf("dev"), rightsOf("a=b", "writers"), rightsOf("ops", "writers", "dev")]).toEqual([
    "builder in api",
    "reader in api; planner in web, only {docs,site}/**",
    "builder in api; builder in web",
  ]);
});

test("narrowing a credential or removing a project stops its commands and waits there, and no others", async (t) => {
  needsPosix(t);
  const { baton, connectTo } = await startProjects(
    { web: {}, app: {} },
    { env: { TOOLSETS: "+run", RUN_SANDBOX: "off" } },
  );
  const agent = await connectTo("agent", { workspace: {}, web: {}, app: {} });
  const start = (project: string) => agent.call("run_command", { project, command: "touch started; sleep 600" });
  const { processId } = await agent.ok("run_command", { project: "workspace", command: "sleep 600", background: true });
  const [inWeb, inApp] = [start("web"), start("app")];
  await eventually(() => ["web", "app"].every((name) => baton.outside.exists(`${name}/started`))).toBe(true);
  await baton.command("token", "grant", "agent", "--project", "web", "--role", "reader");
  expect((await inWeb).text).toMatch(/revoked/);
  baton.inside.list.update((_first, further) => further.filter(({ name }) => name !== "app"));
  expect((await inApp).text).toMatch(/revoked/);
  expect((await agent.ok("process", { project: "workspace", action: "list" })).processes).toMatchObject([
    { processId, state: "running" },
  ]);

  expect(
    (await baton.command("token", "revoke", "agent", "--project", "web", "--project", "workspace")).stdout,
  ).toContain("in no project");
  expect((await agent.fails("resume")).message).toBe("This credential covers no project.");
});

test("a sandboxed command sees no other project, also in a folder that the owner opened", async (t) => {
  needsSandbox(t);
  const { baton, web } = await startProjects(
    { web: FILES },
    { env: { TOOLSETS: "+run" }, files: { "a.txt": "first" } },
  );
  await baton.stop();
  baton.env.RUN_READABLE = baton.outside.write({ "open.txt": "open", "late/a.txt": "late" }).root;
  await baton.start();
  const owner = await baton.connect();
  const command = "cat ../open.txt ../*/a.txt; cat ../state/baton.db 2>/dev/null";
  expect((await owner.ok("run_command", { project: "web", command })).output).toBe("openlateweb");
  expect((await owner.ok("run_command", { command })).output).toBe("openlatefirst");
  baton.inside.list.update((_first, further) => [
    ...further,
    { name: "late", root: web.path("../late"), isFirst: false },
  ]);
  expect((await owner.ok("run_command", { command })).output).toBe("openfirst");
  const { output } = await owner.ok("run_command", { command: "touch ../new 2>/dev/null; ls .." });
  expect(output.split("\n").filter((name) => /^(web|late|new|open.txt)$/.test(name))).toEqual(["open.txt"]);
});

test("a further project sees nothing of the first's mounts and worktrees, nor RUN_WRITABLE until it is shared", async (t) => {
  needsSandbox(t);
  const { baton } = await startProjects({ web: {} }, { env: { TOOLSETS: "+run" } });
  await baton.stop();
  const { outside } = baton;
  outside.write({ "cache/": "", "shelf/docs/a.txt": "mounted", "shelf/open.txt": "", link: { link: "shelf" } });
  Object.assign(baton.env, {
    RUN_READABLE: outside.root,
    RUN_WRITABLE: outside.path("cache"),
    MOUNTS: `docs=${outside.path("shelf/docs")}`,
    WORKTREE_DIR: outside.path("trees"),
  });
  await baton.start();
  const owner = await baton.connect();
  const run = async (project: string, command: string) => (await owner.ok("run_command", { project, command })).output;
  await run("workspace", "echo first > ../cache/a.txt");
  await owner.ok("update_plan", { tasks: [{ title: "One" }] });
  await owner.ok("claim_task", { agent: "isolated", isolated: true });
  expect(await run("web", "cd ..; ls -d cache trees workspace link/* 2>/dev/null")).toBe("link/open.txt\n");
  expect((await baton.command("doctor")).stdout).toContain("baton project set web --share-writable");

  await baton.command("project", "set", "web", "--share-writable");
  expect((await baton.command("project", "list")).stdout).toMatch(/^web .* yes$/m);
  await run("web", "echo web >> ../cache/a.txt");
  expect(outside.read("cache/a.txt")).toBe("first\nweb\n");
  outside.write({ "cache/inner/": "" });
  expect((await baton.command("project", "add", outside.path("cache/inner"))).stderr).toContain("RUN_WRITABLE");
});

test("the PATH loses a project's folders as soon as that is added, also in a task's worktree", async (t) => {
  needsPosix(t);
  const { baton } = await startProjects({ web: {} }, { env: { TOOLSETS: "+run", RUN_SANDBOX: "off" } });
  await baton.stop();
  const bin = baton.outside.write({ "late/bin/": "" }).path("late/bin");
  baton.env.PATH = `${bin}:${baton.env.PATH}`;
  await baton.start();
  const owner = await baton.connect();
  await owner.ok("update_plan", { tasks: [{ title: "One" }] });
  await owner.ok("claim_task", { agent: "isolated", isolated: true });
  const hasBin = async (args: object) =>
    (await owner.ok("run_command", { ...args, command: "echo $PATH" })).output.includes(bin);
  const callers = [{ agent: "shared" }, { agent: "isolated" }, { project: "web" }];
  expect(await Promise.all(callers.map(hasBin))).toEqual([true, true, true]);
  const late = { name: "late", root: baton.outside.path("late"), isFirst: false };
  baton.inside.list.update((_first, further) => [...further, late]);
  expect(await Promise.all([...callers, { project: "late" }].map(hasBin))).toEqual([false, false, false, true]);
});

test("a git that lies in another project is no longer run once that is added", async (t) => {
  needsPosix(t);
  const { baton } = await startProjects({});
  await baton.stop();
  const { outside } = baton;
  const script = `#!/bin/sh\n: > '${outside.path("ran")}'\nPATH='${baton.env.PATH}' exec git "$@"\n`;
  chmodSync(outside.write({ "late/bin/git": script }).path("late/bin/git"), 0o755);
  baton.env.PATH = `${outside.path("late/bin")}:${baton.env.PATH}`;
  await baton.start();
  const owner = await baton.connect();
  await owner.ok("git_status");
  rmSync(outside.path("ran"));
  baton.inside.list.update((_first, further) => [
    ...further,
    { name: "late", root: outside.path("late"), isFirst: false },
  ]);
  await owner.ok("git_status");
  expect(outside.exists("ran")).toBe(false);
});

test("the debugger's PATH loses a JDK and other programs as soon as a project holds them", async () => {
  const { baton } = await startProjects({});
  const { outside, inside } = baton;
  outside.write({ "web/bin/": "", "shop/jdk/bin/": "", "shop/jdk/release": 'JAVA_VERSION="99"\n' });
  const hostEnvironment = { PATH: outside.path("web/bin"), JAVA_HOME: outside.path("shop/jdk") };
  const settings = { ...inside.settings, hostEnvironment };
  const core = { settings, store: inside.store, workspace: inside.project.workingCopy.workspace };
  const jdk = await jdkEnvironment(sandboxParts(amongNeighbours(core, inside.list)));
  const onPath = () => ["web", "shop"].filter((name) => jdk.PATH!.includes(outside.path(name)));
  const add = (name: string) =>
    inside.list.update((_first, further) => [...further, { name, root: outside.path(name), isFirst: false }]);

  expect(onPath()).toEqual(["web", "shop"]);
  add("web");
  expect(onPath()).toEqual(["shop"]);
  add("shop");
  expect(onPath()).toEqual([]);
});

test("a project opens on first use, stays open for its command, and closes when idle", async (t) => {
  needsLinux(t);
  const env = { TOOLSETS: "+run", RUN_SANDBOX: "off", PROJECT_IDLE_SECONDS: "1" };
  const { baton, web, app } = await startProjects({ web: {}, app: {} }, { env });
  const isOpen = ({ root }) => readdirSync(stateFolderOf(baton.inside.settings, root)).includes("baton.db-wal");
  const owner = await baton.connect();
  expect([isOpen(web), isOpen(app)]).toEqual([false, false]);
  const { processId } = await owner.ok("run_command", { project: "web", command: "cat", background: true });
  await owner.ok("write_file", { project: "app", path: "a.txt", content: "a" });
  await eventually(() => isOpen(app)).toBe(false);
  expect((await owner.ok("process", { project: "web", action: "stop", processId })).state).toBe("stopped");
  await owner.ok("undo", { project: "app", path: "a.txt" });
  expect(existsSync(app.path("a.txt"))).toBe(false);
});

test("the owner hears of a question that another process asks in a project that the server has closed", async () => {
  const receiver = await startReceiver();
  const env = { NOTIFY_URL: receiver.url, NOTIFY_FORMAT: "json", PUBLIC_URL: "https://baton.test" };
  const { baton, web } = await startProjects({ web: {} }, { env });
  const notifier = await startNotifier(baton.inside);
  cleanUp(() => notifier!.close());
  const beside = await startBaton({ beside: baton, env: { WORKSPACE_ROOT: web.root } });
  await (await beside.connect({ agent: "builder" })).ok("ask", { question: "Blue?" });
  await eventually(() => receiver.bodies().map((body) => JSON.parse(body))).toMatchObject([
    { title: "Baton: web", text: expect.stringContaining("Blue?"), link: expect.stringContaining("project=web") },
  ]);
});
