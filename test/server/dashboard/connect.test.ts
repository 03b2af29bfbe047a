import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { type LocalBaton, startBaton } from "../../support/baton.js";
import { Folder } from "../../support/folder.js";
import { rpc, send } from "../../support/raw-http.js";
import { act, view } from "./owner.js";

let baton: LocalBaton;
beforeAll(async () => void (baton = await startBaton()));
afterEach(() => void vi.unstubAllEnvs());

test("a new token and a pairing code are written nowhere, and the audit says who made the token", async () => {
  const { token } = (await act(baton, "create_token", { name: "script", role: "reader", expires: "1d" })).json;
  const { code } = (await act(baton, "pair", {})).json;
  await (await baton.connect({ token })).ok("list_files");
  await baton.restart();

  const stored = Object.values(new Folder(baton.stateFolder).tree()).map(String).join("\n");
  expect(stored).toMatch(/"event":"token_created","name":"script","role":"reader","expires":"[^"]+","by":"owner"/);
  expect([stored.includes(token), stored.includes(code)]).toEqual([false, false]);
});

test.for([
  [{ name: "boss", role: "owner" }, "role"],
  [{ name: "<b>", role: "reader" }, "name"],
  [{ name: "late", role: "reader", expires: "soon" }, "expires"],
  [{ name: "none", role: "reader", paths: [] }, "paths"],
] as const)("the token %j is refused", async ([args, cause]) => {
  const { status, json } = await act(baton, "create_token", args);
  expect([status, json.error.message]).toEqual([400, expect.stringContaining(cause)]);
});

test("a named owner gets no pairing code, whose grant would outlast their own token", async () => {
  const headers = { authorization: `Bearer ${await baton.token({ name: "ada", role: "owner" })}` };
  const { noPairing, noTokens } = (await view(baton, "connect", headers)).json;
  expect([noPairing, noTokens]).toEqual([expect.stringContaining("your own token"), null]);
  expect((await act(baton, "pair", {}, headers)).json.error.message).toBe(noPairing);
});

test("under --no-auth no credential is made", async () => {
  const open = await startBaton({ noAuth: true });
  const answers = [await act(open, "pair", {}), await act(open, "create_token", { name: "a", role: "reader" })];
  expect(answers.map(({ status }) => status)).toEqual([403, 403]);
});

test("a revocation spares a later token of the name that was shown", async () => {
  await baton.token({ name: "guest" });
  const { created } = (await view(baton, "access")).json.credentials.find(({ name }) => name === "guest");
  expect((await act(baton, "revoke", { name: "guest", created: created - 1 })).json.error.code).toBe("CONFLICT");
  expect((await act(baton, "revoke", { name: "guest", created })).json.ended).toBe(1);
});

test("at /, an MCP client is still told of /mcp", async () => {
  const posted = await send(`${baton.origin}/`, rpc("ping"));
  const streamed = await send(`${baton.origin}/`, undefined, {
    method: "GET",
    headers: { accept: "text/event-stream" },
  });
  for (const { status, json } of [posted, streamed])
    expect([status, json.error.message]).toEqual([404, expect.stringContaining("/mcp")]);
});

test("the sign-in page gets the command as it was started, and a stranger learns of no folder", async () => {
  const commandFor = async (headers?: object) =>
    (await view(baton, "command", { authorization: undefined, ...headers })).json.command;
  const proxied = { "x-forwarded-for": "127.0.0.1" };
  vi.stubEnv("npm_command", "start").stubEnv("npm_package_name", "baton-mcp");
  expect([await commandFor(), await commandFor(proxied)]).toEqual(["node dist/main.js", "node dist/main.js"]);
  vi.stubEnv("npm_command", "exec");
  expect([await commandFor(), await commandFor(proxied)]).toEqual([
    expect.stringMatching(/^node .+dist.main\.js/),
    null,
  ]);
});
