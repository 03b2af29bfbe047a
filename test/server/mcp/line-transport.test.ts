import { PassThrough } from "node:stream";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "../../../src/base/limits.js";
import { LineTransport } from "../../../src/server/mcp/line-transport.js";
import { connectOverStdio, ERAS } from "../../support/client.js";
import { Site } from "../../support/site.js";

async function feed(text: string | Buffer, pieceBytes: number) {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const transport = new LineTransport(input, output);
  const received: unknown[] = [];
  transport.onmessage = (message) => received.push(message);
  await transport.start();
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += pieceBytes) input.write(bytes.subarray(at, at + pieceBytes));
  await setImmediate();
  return { received, answer: JSON.parse(output.read() ?? "null") };
}

const ping = { jsonrpc: "2.0", id: 8, method: "ping" };

test("messages arrive whole however they are cut, with either line end and with blank lines between", async () => {
  const texts = fc.array(fc.string({ unit: "grapheme" }), { maxLength: 5 });
  const ends = fc.constantFrom("\n", "\r\n", "\n\n");
  await fc.assert(
    fc.asyncProperty(texts, ends, fc.integer({ min: 1, max: 200 }), async (contents, end, pieceBytes) => {
      const messages = contents.map((text) => ({ ...ping, params: { text } }));
      const { received } = await feed(messages.map((message) => JSON.stringify(message) + end).join(""), pieceBytes);
      expect(received).toEqual(messages);
    }),
    { seed: 1 },
  );
});

test("null arguments count as none, as over HTTP", async () => {
  const call = { ...ping, method: "tools/call", params: { name: "resume", arguments: null } };
  expect((await feed(`${JSON.stringify(call)}\n`, 200)).received).toEqual([{ ...call, params: { name: "resume" } }]);
});

test("a request that is not valid UTF-8 is refused alone, and a U+FFFD that was meant is not", async () => {
  const line = (text: string) => `${JSON.stringify({ ...ping, params: { text } })}\n`;
  const { received, answer } = await feed(
    Buffer.concat([Buffer.from(line("café"), "latin1"), Buffer.from(line("\ufffd"))]),
    9,
  );
  expect(answer).toMatchObject({ id: 8, error: { code: -32_000, message: expect.stringMatching(/not valid UTF-8/) } });
  expect(received).toEqual([{ ...ping, params: { text: "\ufffd" } }]);
});

const params = { id: 1, text: "x".repeat(LIMITS.requestBytes), inner: { a: "b", id: 2 } };

test.each([
  ["first", { jsonrpc: "2.0", id: 7, method: "tools/call", params }, 7],
  ["last", { method: "tools/call", params, jsonrpc: "2.0", id: "call-7" }, "call-7"],
  ["missing", { jsonrpc: "2.0", method: "notifications/message", params }, undefined],
])("a message that is too large, with its id %s, is refused alone", async (_place, message, id) => {
  const { received, answer } = await feed(`${JSON.stringify(message)}\n${JSON.stringify(ping)}\n`, 65_536);
  expect(answer).toEqual({
    jsonrpc: "2.0",
    id,
    error: { code: -32_000, message: expect.stringMatching(/^TOO_LARGE/) },
  });
  expect(received).toEqual([ping]);
});

test.each(ERAS)("a real client of %d hears that its call is too large, and carries on", async (era) => {
  const site = new Site({ files: { "a.txt": "one\n" } });
  const server = { command: process.execPath, args: site.nodeArguments("--stdio"), env: site.env };
  const client = await connectOverStdio(server, era);
  await expect(client.call("write_file", { path: "a.txt", content: params.text })).rejects.toThrow("TOO_LARGE");
  expect((await client.ok("read_file", { path: "a.txt" })).content).toBe("one\n");
});
