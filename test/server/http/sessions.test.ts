import { describe, expect, test } from "vitest";
import { OWNER } from "../../../src/base/caller.js";
import { DAY } from "../../../src/base/clock.js";
import { LIMITS } from "../../../src/base/limits.js";
import { Sessions } from "../../../src/server/auth/sessions.js";
import { startBaton } from "../../support/baton.js";
import { ERAS } from "../../support/client.js";
import { TestClock } from "../../support/clock.js";
import { heldTool, serveTools, testTool } from "../../support/own-tools.js";
import { INITIALIZE, rpc, send } from "../../support/raw-http.js";

const open = async (url: string) => ({ "mcp-session-id": (await send(url, INITIALIZE)).headers["mcp-session-id"] });
const ping = async (url: string, headers: any) => (await send(url, rpc("ping"), { headers })).status;

test("each handshake gets a long id of its own, even with a dead id in its header", async () => {
  const { url } = await startBaton();
  const first = await open(url);
  const second = await send(url, INITIALIZE, { headers: { "mcp-session-id": "dead" } });
  expect(first["mcp-session-id"]).toMatch(/^[\w-]{43}$/);
  expect(second.headers["mcp-session-id"]).toMatch(/^[\w-]{43}$/);
  expect(second.headers["mcp-session-id"]).not.toBe(first["mcp-session-id"]);
});

test("another principal can neither use nor end a session", async () => {
  const baton = await startBaton();
  const session = await open(baton.url);
  const headers = { ...session, authorization: `Bearer ${await baton.token({ role: "builder" })}` };
  expect(await ping(baton.url, headers)).toBe(404);
  expect((await send(baton.url, undefined, { method: "DELETE", headers })).status).toBe(404);
  expect(await ping(baton.url, session)).toBe(200);
});

test("an unknown or ended id gets 404, and no id is served", async () => {
  const { url } = await startBaton();
  const headers = await open(url);
  expect((await send(url, undefined, { method: "DELETE", headers })).status).toBe(200);
  expect(await ping(url, headers)).toBe(404);
  expect(await ping(url, { "mcp-session-id": "unknown" })).toBe(404);
  expect(await ping(url, {})).toBe(200);
});

test("a session outlasts a restart", async () => {
  const baton = await startBaton();
  const client = await baton.connect();
  await baton.restart();
  await expect(client.sdk.ping()).resolves.toEqual({});
});

test("use keeps a session alive, and idleness ends it", async () => {
  const clock = new TestClock();
  const { url } = await startBaton({ clock });
  const [used, idle] = [await open(url), await open(url)];
  clock.advance(6 * DAY);
  expect(await ping(url, used)).toBe(200);
  clock.advance(2 * DAY);
  expect([await ping(url, used), await ping(url, idle)]).toEqual([200, 404]);
});

test("a client that never says goodbye loses only its own oldest sessions", async () => {
  const { inside } = await startBaton();
  const sessions = new Sessions(inside);
  const flooder = { name: "flooder", role: "reader" } as const;
  const mine = sessions.open(OWNER, "patient");
  const insert = inside.store.sql("INSERT INTO sessions VALUES (?, 'flooder', '', 0, ?)");
  const start = Date.now() - DAY;
  inside.store.transaction(() => {
    for (let n = 0; n < LIMITS.sessionsPerPrincipal + 10; n++) insert.run(`old-${n}`, start + n);
  });
  const newest = sessions.open(flooder, "hasty");
  expect(sessions.recent(0, () => true).total).toBe(LIMITS.sessionsPerPrincipal + 1);
  expect(sessions.touch("old-0", flooder)).toBeUndefined();
  expect([sessions.touch(newest, flooder)?.id, sessions.touch(mine, OWNER)?.id]).toEqual([newest, mine]);
});

test("two calls with one id in one session each get their own result", async () => {
  const { tool, calls } = heldTool("hold");
  const { url } = await serveTools([tool]);
  const headers = await open(url);
  const first = send(url, rpc("tools/call", { name: "hold" }), { headers });
  await expect.poll(() => calls.length).toBe(1);
  const second = send(url, rpc("tools/call", { name: "hold" }), { headers });
  await expect.poll(() => calls.length).toBe(2);
  calls[0]!.finish("first");
  calls[1]!.finish("second");
  expect((await first).json.result.content[0].text).toBe("first");
  expect((await second).json.result.content[0].text).toBe("second");
});

test.each(["a dropped connection", "DELETE"])("%s stops the call", async (way) => {
  const { tool, calls } = heldTool("hold");
  const { url } = await serveTools([tool]);
  const headers = await open(url);
  const drop = new AbortController();
  const call = send(url, rpc("tools/call", { name: "hold" }), { headers, signal: drop.signal }).catch(() => {});
  await expect.poll(() => calls.length).toBe(1);
  if (way === "DELETE") await send(url, undefined, { method: "DELETE", headers });
  else drop.abort();
  await call;
  await expect.poll(() => calls[0]!.signal.aborted).toBe(true);
});

test("a cancellation from another session stops nothing", async () => {
  const { tool, calls } = heldTool("hold");
  const { url } = await serveTools([tool]);
  const call = send(url, rpc("tools/call", { name: "hold" }), { headers: await open(url) });
  await expect.poll(() => calls.length).toBe(1);
  const cancel = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } };
  expect((await send(url, cancel, { headers: await open(url) })).status).toBe(202);
  calls[0]!.finish("whole");
  expect((await call).json.result.content[0].text).toBe("whole");
});

describe.each(ERAS)("a client of %i", (era) => {
  test("stops a call by cancelling it", async () => {
    const { tool, calls } = heldTool("hold");
    const client = await (await serveTools([tool])).connect({ era });
    const cancel = new AbortController();
    const call = client.call("hold", {}, { signal: cancel.signal });
    await expect.poll(() => calls.length).toBe(1);
    cancel.abort();
    await expect(call).rejects.toThrow(/abort/i);
    await expect.poll(() => calls[0]!.signal.aborted).toBe(true);
  });

  test("gets progress when it asks for it", async () => {
    const tool = testTool("work", {
      async run(_args, { progress }) {
        progress("half way");
        await new Promise((resolve) => setTimeout(resolve, 20));
        return { data: { done: true }, text: "done" };
      },
    });
    const client = await (await serveTools([tool])).connect({ era });
    const seen: string[] = [];
    expect(await client.ok("work", {}, { onprogress: ({ message }) => seen.push(message) })).toEqual({ done: true });
    expect(seen).toEqual(["half way"]);
  });

  test("has its call finished before the server stops", async () => {
    const { tool, calls } = heldTool("hold");
    const baton = await serveTools([tool]);
    const call = (await baton.connect({ era })).ok("hold");
    await expect.poll(() => calls.length).toBe(1);
    const stopped = baton.stop();
    await expect(fetch(`${baton.origin}/health`)).rejects.toThrow("fetch failed");
    calls[0]!.finish("whole");
    expect(await call).toEqual({ text: "whole" });
    await stopped;
  });
});
