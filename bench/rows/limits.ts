import assert from "node:assert/strict";
import { connect } from "node:net";
import { setTimeout } from "node:timers/promises";
import { LIMITS } from "../../src/base/limits.js";
import type { Client } from "../clients/client.js";
import { type Endpoint, type HttpClient, JSON_HEADERS } from "../clients/http-client.js";
import { type AddFile, reading } from "../jobs.js";
import { type Job, repeat, spread, timed } from "../race.js";
import { atMost, MEMORY_CAP_MB, type Row } from "../report.js";
import { KB, MB, sourceCode } from "../samples/text.js";
import { batonOverHttp, type HttpServer } from "../servers/servers.js";

const QUICK_MS = 1_000;
const PAST_THE_LIMIT = Buffer.alloc(LIMITS.requestBytes + 1, " ");

function headOf({ headers }: Endpoint, framing: string): string {
  const lines = Object.entries({ ...JSON_HEADERS, ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  return `POST /mcp HTTP/1.1\r\nhost: 127.0.0.1\r\n${lines.join("")}${framing}\r\n\r\n`;
}

/** Sends these bytes and no more. Resolves to the status of the answer, or to nothing when it stops waiting. */
function sendRaw({ port }: Endpoint, parts: readonly (string | Buffer)[], waitMs = 60_000): Promise<string | void> {
  const socket = connect(port, "127.0.0.1");
  for (const part of parts) socket.write(part);
  return new Promise<string | void>((resolve, reject) => {
    socket.once("data", (answer: Buffer) => resolve(answer.toString().split(" ")[1])).on("error", reject);
    void setTimeout(waitMs, undefined, { ref: false }).then(resolve);
  }).finally(() => socket.destroy());
}

function pastTheEdge(client: Client, { endpoint }: HttpServer, add: AddFile): Record<string, Job> {
  const answers =
    (tool: string, args: object, expected: RegExp): Job =>
    async () => {
      const { content, structuredContent } = await client.attempt(tool, args);
      const text = content[0]?.text ?? "";
      assert.match(text, expected);
      for (const form of [text, JSON.stringify(structuredContent)])
        assert.ok(Buffer.byteLength(form) <= LIMITS.replyBytes);
    };
  const refuses =
    (...parts: (string | Buffer)[]): Job =>
    async () =>
      assert.equal(await sendRaw(endpoint, parts), "413");
  const long = add("long.ts", sourceCode("long", MB));
  const tooLarge = add("too-large.ts", `${sourceCode("large", LIMITS.editableBytes)}!`);
  const wide = add("wide.txt", "x".repeat(LIMITS.lineCharacters + 1));
  const edits = Array.from({ length: LIMITS.transactionFiles + 1 }, (_, index) => ({
    op: "write",
    path: `many/${index}.txt`,
    content: "x",
  }));
  const chunk = [`${PAST_THE_LIMIT.length.toString(16)}\r\n`, PAST_THE_LIMIT, "\r\n0\r\n\r\n"];
  return {
    "A declared body": refuses(headOf(endpoint, `content-length: ${PAST_THE_LIMIT.length}`)),
    "A chunked body": refuses(headOf(endpoint, "transfer-encoding: chunked"), ...chunk),
    "A reply, and maxLines": answers(
      "read_file",
      { path: long, maxLines: LIMITS.maxLines + 1 },
      /Truncated.*maxLines/s,
    ),
    "A line": answers("read_file", { path: wide }, /Truncated/),
    maxMatches: answers(
      "search_files",
      { query: "value", path: long, maxMatches: LIMITS.maxMatches + 1 },
      /maxMatches/,
    ),
    "A file to edit": answers("str_replace", { path: tooLarge, old_str: "!", new_str: "?" }, /^TOO_LARGE/),
    "Files in a transaction": answers("edit_files", { edits }, /^TOO_LARGE/),
  };
}

/** What has to be outlasted, since it cannot be refused at once. */
function slowAndMany(client: HttpClient, { endpoint }: HttpServer, add: AddFile): Record<string, Job> {
  const many = (amount: number, job: Job): Promise<unknown[]> => Promise.all(Array.from({ length: amount }, job));
  const largest = headOf(endpoint, `content-length: ${LIMITS.requestBytes}`);
  // Made beforehand, or the other client would wait for the benchmark itself.
  const writing = (name: string): Job => {
    const params = { name: "write_file", arguments: { path: add(name, ""), content: `${name}\n${content}` } };
    const body = Buffer.from(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }));
    return async () => assert.match((await client.post(body)).body, /"changeId":"/);
  };
  const content = sourceCode("written", 14 * MB);
  const writeOne = writing("one.txt");
  const writers = Array.from({ length: 8 }, (_, index) => writing(`copy${index}.txt`));
  return {
    async "200 requests that stop within their headers, until 408"() {
      assert.deepEqual(new Set(await many(200, () => sendRaw(endpoint, [largest.slice(0, 40)]))), new Set(["408"]));
    },
    "40 requests that stop after 15 MB, for 3 seconds": () =>
      many(40, () => sendRaw(endpoint, [largest, PAST_THE_LIMIT.subarray(0, 15 * MB)], 3_000)),
    "200 requests that stop after 1 KB, and a large write beside them": () =>
      Promise.all([many(200, () => sendRaw(endpoint, [largest, PAST_THE_LIMIT.subarray(0, KB)], 3_000)), writeOne()]),
    "8 writes of 14 MB at once": () => Promise.all(writers.map((write) => write())),
    async "A call that would take many minutes, until TIMEOUT"() {
      const edit = { op: "regex", path: add("endless.txt", content), pattern: "^.", replacement: "$&$&" };
      const edits = Array.from({ length: LIMITS.editsPerCall }, () => edit);
      const ms = await timed(async () => {
        assert.match((await client.attempt("edit_files", { edits })).content[0]?.text ?? "", /^TIMEOUT: The call took/);
      });
      assert.ok(ms < 1_000 * LIMITS.callSeconds + QUICK_MS, `It ended after ${ms} ms`);
    },
  };
}

export const limits: Row = async (stage) => {
  const root = stage.folder();
  const add = stage.filesIn(root);
  const server = await batonOverHttp(stage, root);
  const client = await server.client();
  const [edges, sieges] = [pastTheEdge(client, server, add), slowAndMany(client, server, add)];
  const read = reading(await server.client(), add, "bystander");

  async function timeEach(jobs: Record<string, Job>): Promise<{ name: string; medianMs: number; peakMb: number }[]> {
    const figures = [];
    for (const [name, job] of Object.entries(jobs)) {
      server.program.resetPeak();
      figures.push({ name, medianMs: await timed(job), peakMb: server.program.peakMb() });
    }
    return figures;
  }
  let isBusy = true;
  const [[refused, outlasted], reads] = await Promise.all([
    (async () => [await timeEach(edges), await timeEach(sieges)] as const)().finally(() => (isBusy = false)),
    repeat([() => read().then(() => setTimeout(1))], () => isBusy),
  ]);
  const figures = [...refused, ...outlasted];
  return {
    figures: [...figures, { name: "Another client's reads", ...spread(reads) }],
    verdicts: [
      atMost("Slowest refusal or cut", Math.max(...refused.map(({ medianMs }) => medianMs)), QUICK_MS, " ms"),
      atMost(
        "Another client's slowest read",
        reads.reduce((a, b) => Math.max(a, b)),
        QUICK_MS,
        " ms",
      ),
      atMost("Peak memory", Math.max(...figures.map(({ peakMb }) => peakMb)), MEMORY_CAP_MB, " MB"),
    ],
  };
};
