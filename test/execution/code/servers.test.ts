import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { loadSettings } from "../../../src/cli/settings/settings.js";
import { checkLanguageServers } from "../../../src/execution/code/languages/catalogue.js";
import { spawnBaton, startBaton } from "../../support/baton.js";
import { temporaryFolder } from "../../support/folder.js";
import { needsServers, options, places, sample, serve } from "./projects.js";

const USES = { symbol: "Cart.total" };
const stateOf = async (client, name) =>
  (await client.ok("code_status", {})).servers.find(({ language }) => language === name);

function childrenOf(pid) {
  return readdirSync(`/proc/${pid}/task`).flatMap((task) =>
    readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" ").filter(Boolean).map(Number),
  );
}

test("the tools exist only with the toolset, and not for a credential with path limits", async () => {
  expect(await (await (await startBaton()).connect()).toolNames()).not.toContain("find_symbols");
  const { baton } = await serve({});
  const reader = await (await baton.connect({ role: "reader" })).toolNames();
  expect([reader.includes("find_symbols"), reader.includes("refactor")]).toEqual([true, false]);
  expect(await (await baton.connect({ name: "narrow", paths: ["src/**"] })).toolNames()).not.toContain("find_symbols");
});

test("with the toolset off, none of its code is loaded", async () => {
  const asModule = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
  // The build joins modules, and heads each with a comment that names it.
  const hook = `export const load = async (url, context, next) => {
    const loaded = await next(url, context);
    const names = url + (String(loaded.source).match(/^\\/\\/ .*\\.js$/gm) ?? "");
    if (/dist\\/(tools\\/)?code\\/|vscode-languageserver/.test(names)) throw new Error("loaded " + url);
    return loaded;
  };`;
  const register = `import { register } from "node:module"; register(${JSON.stringify(asModule(hook))});`;
  const nodeOptions = ["--import", asModule(register)];
  await (
    await (await spawnBaton({ nodeOptions })).connect()
  ).ok("write_file", { path: "A.java", content: "class A {}" });
  await expect(spawnBaton({ nodeOptions, env: { TOOLSETS: "code" } })).rejects.toThrow(/loaded file:\S*dist\/joined/);
});

test("a missing server gives the install command, and costs only its own language", async (context) => {
  needsServers(context, "python");
  const { client } = await serve(
    { "A.java": "class A {}\n", "b.py": "b: int = ''\n", "c.txt": "" },
    { java: { home: temporaryFolder().root } },
  );
  const error = await client.fails("find_symbols", { queries: ["A"] });
  expect(error).toMatchObject({ code: "UNAVAILABLE", suggestion: expect.stringContaining("baton setup java") });
  expect(await stateOf(client, "java")).toMatchObject({ state: "missing", files: 1 });
  const verdict = await client.ok("diagnostics", {});
  expect(verdict).toMatchObject({ errors: 1, complete: false, notes: [expect.stringContaining("incomplete")] });
  expect((await client.fails("diagnostics", { path: "c.txt" })).message).toContain("No language server");
  expect((await client.fails("diagnostics", { path: "gone.py" })).code).toBe("NOT_FOUND");
  expect((await client.fails("find_references", { path: "b.py", line: 9 })).message).toContain("no line 9");
  expect((await client.fails("find_references", {})).code).toBe("INVALID_ARGUMENT");
  expect((await client.fails("find_symbols", { queries: Array(21).fill("b") })).code).toBe("INVALID_ARGUMENT");
});

test("the check for the doctor finds a server by PATH", async (context) => {
  needsServers(context, "python");
  const environment = { PATH: join(process.env.TEST_NODE_SERVERS!, "node_modules/.bin") };
  const checks = await checkLanguageServers(loadSettings({ environment }));
  expect(checks.map(({ language, found }) => [language, found])).toEqual([
    ["java", false],
    ["typescript", true],
    ["python", true],
  ]);
});

test("the built server starts one language server for all callers, and again after a crash", async (context) => {
  needsServers(context, "python");
  const baton = await spawnBaton(options(sample("python")));
  const [first, second] = [await baton.connect(), await baton.connect({ role: "reader", era: 2026 })];
  await first.ok("write_file", { path: "app/new.py", content: "wrong: int = ''\n" });
  expect((await stateOf(first, "python")).state).toBe("stopped");
  const answers = await Promise.all([first.ok("find_references", USES), second.ok("find_references", USES)]);
  expect(answers.map(({ total }) => total)).toEqual([1, 1]);

  const started = childrenOf(baton.child.pid);
  expect(started).toHaveLength(1);
  process.kill(started[0]!, "SIGKILL");
  expect((await second.ok("find_references", USES)).total).toBe(1);
  expect(await stateOf(first, "python")).toMatchObject({ state: "ready", crashes: 1 });
  expect(await baton.stop()).toBe(0);
});

test("an idle server stops, and comes back when needed", async (context) => {
  needsServers(context, "python");
  const { client } = await serve(sample("python"), { env: { CODE_IDLE_SECONDS: "1" } });
  await client.ok("find_references", USES);
  await vi.waitFor(async () => expect((await stateOf(client, "python")).state).toBe("stopped"), {
    timeout: 60_000,
    interval: 300,
  });
  expect((await client.ok("find_references", USES)).total).toBe(1);
});

test.for(["on", "off"])(
  "with the sandbox %s, nothing shows of protected files or from outside",
  async (sandbox, context) => {
    needsServers(context, "typescript");
    const files = {
      ...sample("typescript"),
      "app/vault/keys.ts": 'import { Cart } from "../../core/cart.js";\nexport const hidden = new Cart().total();\n',
      "app/far.ts": 'import { far } from "../../far.js";\nfar();\n',
    };
    const { baton, client } = await serve(files, { env: { PROTECTED_PATHS: "vault", RUN_SANDBOX: sandbox } });
    baton.outside.write({ "far.ts": "/** Private words. */\nexport function far() {}\n" });
    const uses = await client.ok("find_references", USES);
    expect(places(uses.references)).toEqual(["checkout.ts:6"]);
    expect(uses.notes).toEqual([expect.stringContaining("protected files")]);
    const found = await client.call("find_symbols", {
      queries: ["hidden", "app/far.ts:2", "app/vault/keys.ts:2", "../far.ts:2"],
    });
    expect(found.structuredContent.results.map(({ error }) => error?.code)).toEqual([
      undefined,
      undefined,
      "PROTECTED_PATH",
      "OUTSIDE_WORKSPACE",
    ]);
    expect(found.text).not.toMatch(/Private words|const hidden/);
    if (sandbox === "on") return;
    expect((await client.fails("refactor", { action: "rename", ...USES, newName: "sumUp" })).code).toBe(
      "PROTECTED_PATH",
    );
    expect(baton.tree()).toEqual(files);
  },
);

test("the operator can add a server, which needs trust unless stated otherwise", async (context) => {
  needsServers(context, "python");
  const home = process.env.TEST_NODE_SERVERS!;
  const server = {
    command: process.execPath,
    args: [join(home, "node_modules/pyright/langserver.index.js"), "--stdio"],
    readable: [home],
  };
  const others = {
    snake: { ...server, extensions: [".py"], needsTrust: false },
    wary: { ...server, extensions: [".wary"] },
  };
  const { baton, client } = await serve({ ...sample("python"), "a.wary": "" }, { others });
  expect(places((await client.ok("find_references", USES)).references)).toEqual(["checkout.py:7"]);
  const path = "app/checkout.py";
  expect((await client.ok("diagnostics", { path })).errors).toBe(0);
  baton.write({ [path]: `${baton.read(path)}wrong: int = ''\n` });
  expect((await client.ok("diagnostics", { path })).errors).toBe(1);
  expect((await stateOf(client, "snake")).state).toBe("ready");
  expect((await client.fails("diagnostics", { path: "a.wary" })).suggestion).toContain("TRUST_WORKSPACE");
});

test("a server that will not start is reported as failed", async (context) => {
  needsServers(context, "python");
  const others = { dud: { command: process.execPath, args: ["--eval", ""], extensions: [".dud"], needsTrust: false } };
  const { client } = await serve({ "a.dud": "" }, { others });
  expect((await client.fails("diagnostics", {})).message).toContain("did not start");
  expect((await stateOf(client, "dud")).state).toBe("failed");
});
