import { execFileSync } from "node:child_process";
import { cpSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { PACKAGE_ROOT, VERSION } from "../../../src/base/installation.js";
import { RECIPES } from "../../../src/cli/connect/recipes.js";
import { connectOverStdio } from "../../support/client.js";
import { Site } from "../../support/site.js";

const jsonIn = (text: string) => JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));

test("each client is given the address in its own form", () => {
  const [near, far] = ["http://127.0.0.1:3000/mcp", "https://baton.test/mcp"];
  const endpoints = { localUrl: near, publicUrl: far, stdio: { command: "baton", args: [] }, approve: "Approve." };
  const steps = (client: string) => RECIPES[client].steps(endpoints).join("\n");
  expect(steps("claude.ai")).toContain(`\n${far}\n`);
  expect(steps("claude.ai")).toMatch(/Customize > Connectors.*Team or Enterprise plan, an owner/);
  expect(steps("chatgpt")).toContain(`\n${far}\n`);
  expect(steps("claude-code")).toContain(`claude mcp add --transport http baton ${near}\n`);
  expect(steps("codex")).toContain(`codex mcp add baton --url ${near}\n`);
  expect(jsonIn(steps("cursor"))).toEqual({ mcpServers: { baton: { url: near } } });
  expect(RECIPES["claude.ai"].steps({ ...endpoints, publicUrl: undefined })[0]).toContain("--tunnel");
});

test("a fixed public address is given to every client, by any spelling of its name", async () => {
  const { stdout } = await new Site({ env: { PUBLIC_URL: "https://baton.test" } }).command("connect", "VS Code");
  expect(jsonIn(stdout)).toEqual({ servers: { baton: { type: "http", url: "https://baton.test/mcp" } } });
});

test("the configuration for Claude Desktop starts a server on the folder, within the same limits", async () => {
  const site = new Site({
    files: { "notes.md": "hello\n", "pay.md": "" },
    env: { READ_ONLY: "true", PROTECTED_PATHS: "pay.md", RUN_ONLY_SCRIPTS: "true" },
  });
  const { baton } = jsonIn((await site.command("connect", "claude-desktop")).stdout).mcpServers;
  expect(baton.env).toMatchObject({ RUN_ONLY_SCRIPTS: "true", XDG_STATE_HOME: site.env.XDG_STATE_HOME });
  const client = await connectOverStdio(baton, 2025);
  expect((await client.ok("read_file", { path: "notes.md" })).content).toContain("hello");
  expect(await client.toolNames()).not.toContain("write_file");
  expect((await client.fails("read_file", { path: "pay.md" })).code).toBe("PROTECTED_PATH");
});

test("from npx's cache, the commands name the package as npx got it, and no path in that cache", () => {
  const site = new Site();
  const copy = site.outside.path("npm/_npx/0123/node_modules/baton-mcp");
  for (const part of ["package.json", "dist/main.js", "dist/joined"]) {
    cpSync(join(PACKAGE_ROOT, part), join(copy, part), { recursive: true });
  }
  symlinkSync(join(PACKAGE_ROOT, "node_modules"), join(copy, "node_modules"), "junction");
  const PATH = [join(copy, "../.bin"), site.outside.path("bin")].join(delimiter);
  const env = { ...site.env, PATH, npm_command: "exec", npm_execpath: "npm-cli.js" };
  const connect = (source: string, ...args: string[]) => {
    site.outside.write({ "npm/_npx/0123/package.json": JSON.stringify({ dependencies: { "baton-mcp": source } }) });
    return execFileSync(process.execPath, [join(copy, "dist/main.js"), "connect", ...args], { env, encoding: "utf8" });
  };

  const steps = connect("github:someone/baton", "claude-desktop");
  expect(jsonIn(steps).mcpServers.baton).toMatchObject({
    args: ["npm-cli.js", "exec", "--yes", "--", "github:someone/baton", site.root, "--stdio"],
    env: { PATH: site.outside.path("bin") },
  });
  expect(steps).not.toContain("_npx");
  expect(connect("^0.0.1")).toContain(`npx baton-mcp@${VERSION} connect codex`);
  expect(connect("file:../../../my baton.tgz")).toContain(`npx 'file:${site.outside.path("my baton.tgz")}' connect`);
});

test("with no client or an unknown one, the known ones are listed", async () => {
  const site = new Site();
  expect((await site.command("connect")).stdout).toContain("baton connect claude-code");
  expect(await site.command("connect", "lynx")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("cursor"),
  });
});
