import { renameSync } from "node:fs";
import { pino } from "pino";
import { expect, test, vi } from "vitest";
import { MINUTE } from "../../../src/base/clock.js";
import { LocalBaton } from "../../support/baton.js";
import { cleanUp } from "../../support/clean-up.js";
import { needsPosix } from "../../support/programs.js";
import { rpc, send } from "../../support/raw-http.js";
import { SignIn } from "../../support/sign-in.js";
import { OWNER_TOKEN } from "../../support/site.js";

const PING = rpc("ping");
const ANONYMOUS = { headers: { authorization: undefined } };
const [DEBUG, INFO, WARN, ERROR] = [20, 30, 40, 50];

/** A server whose log is kept in memory. */
async function startLogging(level: string) {
  const lines: any[] = [];
  const clock = { time: Date.now(), now: () => clock.time };
  const baton = new LocalBaton({ clock });
  const core = await baton.openCore();
  const log = pino({ level, base: undefined }, { write: (line) => void lines.push(JSON.parse(line)) });
  baton.openCore = async () => ({ ...core, log });
  cleanUp(() => baton.stop());
  await baton.start();
  /** Stops the server first, so that no line is still to come. */
  const wholeLog = () => baton.stop().then(() => lines);
  return { baton, clock, lines, wholeLog };
}

test("by default nothing is logged for a success, a tool's error or a client's try of GET", async () => {
  const { baton, wholeLog } = await startLogging("info");
  const client = await baton.connect();
  await client.ok("list_files");
  await client.fails("read_file", { path: "missing.txt" });
  await send(baton.url, undefined, { method: "GET" });
  await fetch(`${baton.origin}/health`);
  expect(await wholeLog()).toEqual([]);
});

test("at debug each request has one line, whatever becomes of it", async () => {
  const { baton, wholeLog } = await startLogging("debug");
  await send(baton.url, PING);
  await send(baton.url, PING, ANONYMOUS);
  expect(await wholeLog()).toMatchObject([
    { level: DEBUG, req: { method: "POST", route: "/mcp" }, res: { statusCode: 200 }, msg: "request completed" },
    { level: INFO, res: { statusCode: 401 }, reason: expect.stringContaining("Sign in"), msg: "A request was refused" },
  ]);
});

test("a refusal is logged whoever answers it: a guard, the SDK or the sign-in", async () => {
  const { baton, wholeLog } = await startLogging("info");
  await send(baton.url, "{");
  await send(baton.url, { jsonrpc: "1.0" });
  await new SignIn(baton).post("/oauth/token", {});
  expect(await wholeLog()).toMatchObject([
    { level: INFO, status: 400, route: "/mcp", reason: "Parse error: not JSON." },
    { level: INFO, status: 400, route: "/mcp" },
    { level: INFO, status: 400, route: "/oauth", reason: "A sign-in failed at token." },
  ]);
});

test("a server that cannot serve logs a warning, with no stack", async (t) => {
  needsPosix(t);
  const { baton, wholeLog } = await startLogging("info");
  renameSync(baton.root, `${baton.root}-moved`);
  await fetch(`${baton.origin}/health`);
  const lines = await wholeLog();
  expect(lines).toMatchObject([{ level: WARN, status: 503, route: "/health" }]);
  expect(lines[0]).not.toHaveProperty("err");
});

test("an unexpected failure is logged once, with its cause, also when the client has left", async () => {
  const { baton, lines, wholeLog } = await startLogging("info");
  const figures = vi.spyOn(baton.inside.audit, "figures").mockRejectedValue(new Error("first"));
  const url = `${baton.origin}/dashboard/api/figures`;
  expect((await send(url, undefined, { method: "GET" })).status).toBe(500);

  const leaving = new AbortController();
  figures.mockImplementation(async () => {
    leaving.abort();
    await fetch(`${baton.origin}/health`);
    throw new Error("second");
  });
  await expect(send(url, undefined, { method: "GET", signal: leaving.signal })).rejects.toThrow("aborted");
  await expect.poll(() => lines).toHaveLength(2);
  const failure = (message: string) => ({ level: ERROR, err: { message }, msg: "A request failed unexpectedly" });
  expect(await wholeLog()).toMatchObject([failure("first"), failure("second")]);
});

test("a failure that has a line of its own gets no second one", async () => {
  const { baton, wholeLog } = await startLogging("info");
  const signIn = new SignIn(baton);
  await signIn.register();
  await signIn.open();
  expect((await signIn.submit({ secret: "wrong" })).status).toBe(403);

  vi.spyOn(baton.inside.project.pause, "begin").mockRejectedValue(new Error("broken"));
  expect((await send(`${baton.origin}/dashboard/api/actions/pause`, { paused: true })).status).toBe(500);

  vi.spyOn(baton.inside.store, "transaction").mockImplementationOnce(() => expect.fail("broken"));
  expect((await new SignIn(baton).register()).status).toBe(500);
  expect(await wholeLog()).toMatchObject([{ level: WARN }, { level: ERROR }, { level: ERROR, msg: "Sign-in failed" }]);
});

test.each([
  ["info", 0],
  ["debug", 70],
])("at %s an anonymous flood takes 31 lines a minute above debug, and hides no known caller", async (level, quiet) => {
  const { baton, clock, wholeLog } = await startLogging(level);
  for (let n = 0; n < 100; n++) await send(baton.url, PING, ANONYMOUS);
  await send(baton.url, "{");
  clock.time += MINUTE;
  await send(baton.url, PING, ANONYMOUS);
  const lines = await wholeLog();
  expect(lines.filter((line) => line.level === DEBUG)).toHaveLength(quiet);
  expect(lines.filter((line) => line.level > DEBUG).slice(29)).toMatchObject([
    { status: 401 },
    { msg: expect.stringContaining("left out") },
    { status: 400 },
    { status: 401 },
  ]);
});

test("no header, query string or token in a path is logged, even when it is the reason for a refusal", async () => {
  const { baton, wholeLog } = await startLogging("debug");
  const names = ["host", "origin", "authorization", "cookie", "x-agent-name", "mcp-session-id", "mcp-protocol-version"];
  for (const name of names) await send(baton.url, PING, { headers: { [name]: "private.example" } });
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const stateless = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "list_files" };
  for (const name of Object.keys(stateless)) {
    const headers = { ...stateless, [name]: "private.example" };
    expect((await send(baton.url, rpc("tools/call", { name: "list_files", _meta }), { headers })).status).toBe(400);
  }
  const paths = [`/${OWNER_TOKEN}`, `/mcp/${OWNER_TOKEN}`, "/?private", "/oauth/authorize?client_id=private"];
  for (const path of paths) await send(baton.origin + path, undefined, { method: "GET" });
  const lines = await wholeLog();
  expect(lines.filter(({ req }) => req)).toHaveLength(names.length + 3 + paths.length);
  expect(JSON.stringify(lines)).not.toMatch(new RegExp(`private|${OWNER_TOKEN}`));
});
