import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, test } from "vitest";
import { spawnBaton, startBaton } from "../support/baton.js";
import { connectOverStdio, ERAS, sdkClient } from "../support/client.js";
import { needsPosix } from "../support/programs.js";
import { Site } from "../support/site.js";

const oneLine = (text: string) => ({
  exitCode: 1,
  stdout: "",
  stderr: expect.stringMatching(new RegExp(`^baton: [^\\n]*${text}[^\\n]*\\n$`)),
});

test("the start prints the address and how to connect, and a signal ends it cleanly", async (t) => {
  needsPosix(t);
  const baton = await spawnBaton({ env: { AUTH_TOKEN: undefined } });
  await baton.connect();
  expect(baton.stdout).toContain("connect claude-code --install");
  expect(baton.stdout).toContain("token owner");
  expect(baton.stdout).not.toContain(await baton.token());
  expect(statSync(baton.stateFolder).mode & 0o777).toBe(0o700);
  expect(await baton.stop()).toBe(0);
  expect(baton.stderr).toBe("");
});

test("a second start on the same port leaves the project's check as it is", async () => {
  const baton = await startBaton();
  baton.inside.project.projectCheck.command = "npm test";
  const shell = new Site({ beside: baton, env: { PORT: new URL(baton.origin).port } });
  expect(await shell.command("--no-check")).toEqual(oneLine("already in use"));
  expect(baton.inside.project.projectCheck.command).toBe("npm test");
});

test("a taken port stops the start with one line", async () => {
  const { port } = new URL((await startBaton()).origin);
  expect(await new Site({ env: { PORT: port } }).command()).toEqual(oneLine("already in use.*PORT"));
});

test.each([
  [{ HOST: "0.0.0.0" }, ["--no-auth"], "loopback only"],
  [{ PUBLIC_URL: "https://baton.example" }, ["--no-auth"], "loopback only"],
  [{ PORT: "http" }, [], "PORT must be a whole number"],
  [{}, ["tokn"], "Did you mean `baton token`"],
  [{}, ["start"], "no command or folder start.*write ./start"],
  [{}, ["--config", "none.json"], "none.json: it does not exist. Name a settings file"],
  [{}, ["token", "create", "ci", "--role", "builder", "--read-only"], "--read-only is for serving"],
  [{}, ["--no-auth", "connect", "cursor"], "--no-auth is for serving"],
])("%j with %j does not start", async (env, args, reason) => {
  expect(await new Site({ env }).command(...args)).toEqual(oneLine(reason));
});

test("a state folder inside the root is refused, also by way of a link", async (t) => {
  needsPosix(t);
  const site = new Site();
  site.env.STATE_DIR = site.outside.write({ link: { link: site.root } }).path("link/state");
  expect(await site.command()).toEqual(oneLine("inside the workspace"));
  expect(site.tree()).toEqual({});
});

test("a damaged store stops the start with one line", async () => {
  const site = new Site();
  site.outside.write({ "state/baton.db": "This is no database, and long enough for SQLite to say so. ".repeat(20) });
  expect(await site.command()).toEqual(oneLine("Cannot open the store.*baton doctor"));
});

test("one state folder serves one workspace", async () => {
  const baton = await startBaton();
  expect(await baton.command(baton.outside.path("other"))).toEqual(oneLine("belongs to the workspace"));
});

test.each(ERAS)("on stdio, a client of %i works in the named folder, whose own .env is not read", async (era) => {
  const site = new Site({ files: { ".env": "READ_ONLY=true\nPORT=oops" }, env: { WORKSPACE_ROOT: undefined } });
  const server = { command: process.execPath, args: site.nodeArguments(".", "--stdio"), env: site.env, cwd: site.root };
  const client = await connectOverStdio(server, era);
  await client.ok("write_file", { path: "big.txt", content: "0123456789\n".repeat(1_000_000) });
  expect(site.bytes("big.txt").length).toBe(11_000_000);
});

test("on stdio with no folder given, the client's root is served", async () => {
  const site = new Site({ files: { "a.txt": "found" }, env: { WORKSPACE_ROOT: undefined } });
  const sdk = await sdkClient(2025, { capabilities: { roots: {} } });
  sdk.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(site.root).href }] }));
  const server = { command: process.execPath, args: site.nodeArguments("--stdio"), env: site.env, cwd: site.env.HOME };
  const client = await connectOverStdio(server, 2025, sdk);
  expect((await client.ok("read_file", { path: "a.txt" })).content).toBe("found");
  expect(site.outside.exists("home/workspace")).toBe(false);
});
