import { expect, test, vi } from "vitest";
import * as z from "zod";
import { OWNER } from "../../../src/base/caller.js";
import { LIMITS } from "../../../src/base/limits.js";
import { OVERWRITES } from "../../../src/tools/tool.js";
import { cleanUp } from "../../support/clean-up.js";
import { heldTool, serveTools, testTool } from "../../support/own-tools.js";
import { rpc, send } from "../../support/raw-http.js";

const echo = testTool("echo", {
  input: z.object({
    maxLines: z.int().min(1).optional(),
    regex: z.boolean().optional(),
    paths: z.array(z.string()).min(1).optional(),
    mode: z.enum(["create", "append"]).optional(),
  }),
  run: async (args, { call }) => ({ data: { args, agent: call.caller.agent }, text: "echo", notes: ["Mind this."] }),
});
const write = testTool("write", { needs: "builder", hints: OVERWRITES, run: async () => ({ data: {}, text: "" }) });

test("loosely typed arguments are read as meant", async () => {
  const client = await (await serveTools([echo])).connect();
  const sent = { maxLines: "20", regex: "false", paths: '["a","b"]', mode: "Append", agent: null };
  expect((await client.ok("echo", sent)).args).toEqual({
    maxLines: 20,
    regex: false,
    paths: ["a", "b"],
    mode: "append",
  });
  expect((await client.ok("echo", { paths: "[id].tsx", regex: null })).args).toEqual({ paths: ["[id].tsx"] });
});

test("all that is wrong is named in one error, with the nearest valid name", async () => {
  const client = await (await serveTools([echo])).connect();
  const { text, structuredContent } = await client.call("echo", { max_lines: 2, paths: [], mode: "x" });
  expect(text).toMatch(/^INVALID_ARGUMENT: .*max_lines.*maxLines.*paths must not be empty.*create, append/);
  expect(structuredContent.error).toMatchObject({ code: "INVALID_ARGUMENT", retryable: false });
});

test("absent or null arguments work, and an unknown tool is a protocol error", async () => {
  const { url } = await serveTools([echo]);
  for (const params of [{ name: "echo" }, { name: "echo", arguments: null }]) {
    expect((await send(url, rpc("tools/call", params))).json.result.structuredContent.args).toEqual({});
  }
  const { error } = (await send(url, rpc("tools/call", { name: "ecko" }))).json;
  expect(error).toEqual({ code: -32_602, message: "Unknown tool ecko. Did you mean echo?" });
});

test("the agent argument beats the header, and notes are in both forms", async () => {
  const client = await (await serveTools([echo])).connect({ agent: "from-header" });
  expect(await client.ok("echo")).toMatchObject({ agent: "from-header", notes: ["Mind this."] });
  expect((await client.call("echo")).text).toContain("Mind this.");
  expect((await client.ok("echo", { agent: "planner" })).agent).toBe("planner");
  expect((await client.fails("echo", { agent: "a\nAgent: b" })).code).toBe("INVALID_ARGUMENT");
});

test.each([
  ["a reader", { role: "reader" as const }, {}],
  ["the owner of a read-only workspace", {}, { READ_ONLY: "true" }],
])("%s neither sees nor runs a writing tool", async (_who, credential, env) => {
  const client = await (await serveTools([echo, write], { env })).connect(credential);
  expect(await client.toolNames()).toEqual(["echo"]);
  expect((await client.fails("write")).code).toBe("FORBIDDEN");
});

test("an unexpected failure shows neither its message nor a stack", async () => {
  const broken = testTool("broken", { run: () => Promise.reject(new Error("at /host/secret/path")) });
  const client = await (await serveTools([broken], { env: { LOG_LEVEL: "silent" } })).connect();
  const result = await client.call("broken");
  expect(result.structuredContent.error.code).toBe("INTERNAL");
  expect(JSON.stringify(result)).not.toContain("/host/");
});

test("a reply that a tool failed to page is cut, and says so", async () => {
  const data = { small: 1, long: "語".repeat(90_000), list: Array.from({ length: 30_000 }, (_, n) => ({ n })) };
  const flood = testTool("flood", { run: async () => ({ data, text: data.long }) });
  const { text, structuredContent } = await (await (await serveTools([flood])).connect()).call("flood");
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(LIMITS.replyBytes);
  expect(Buffer.byteLength(JSON.stringify(structuredContent))).toBeLessThanOrEqual(LIMITS.replyBytes);
  expect(text).toContain("was cut");
  expect(structuredContent).toMatchObject({ small: 1, truncated: true });
});

test("a call that outlasts its time gets TIMEOUT, and its work is stopped", async () => {
  const { tool, calls } = heldTool("hold");
  const { inside } = await serveTools([tool]);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  cleanUp(() => vi.useRealTimers());
  const outcome = inside.pipeline.invoke("hold", {}, { caller: { principal: OWNER } }).catch((error) => error);
  await vi.advanceTimersByTimeAsync(LIMITS.callSeconds * 1000);
  expect(await outcome).toMatchObject({ code: "TIMEOUT", retryable: true });
  expect(calls[0]!.signal.aborted).toBe(true);
});
