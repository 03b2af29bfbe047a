// The short path for tools/call must answer as the SDK's Server does. Each case here runs once by each route.
import { SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/server";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { Cancellation } from "../../../src/tools/calls/deadline.js";
import { type LocalBaton, startBaton } from "../../support/baton.js";
import { heldTool, serveTools, testTool } from "../../support/own-tools.js";
import { rpc, send } from "../../support/raw-http.js";
import { ENVELOPE, overHttp, overStdio, STATELESS, type Transcript, type Wire } from "./wires.js";

const HEADERS = { "mcp-protocol-version": STATELESS, "mcp-method": "tools/call", "mcp-name": "read_file" };
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const ID = 7;

const held = heldTool("held");
const reporting = testTool("reporting", {
  async run(_args, { progress }) {
    for (const message of ["first", "second"]) progress(message);
    return { data: {}, text: "done" };
  },
});
const broken = testTool("broken", { run: () => Promise.reject(new Error("a bug")) });

let baton: LocalBaton;
beforeAll(async () => {
  const readFile = (await startBaton()).inside.pipeline.catalogue.find("read_file")!.tool;
  const files = { "a.txt": "één\n", "a.png": Buffer.from(PNG, "base64") };
  baton = await serveTools([readFile, held.tool, reporting, broken], { files, env: { LOG_LEVEL: "silent" } });
});

interface Case {
  params: object;
  id?: string;
  accept?: string;
  /** What the client does while the held tool runs. */
  meanwhile?: (wire: Wire) => unknown;
}

interface Observed extends Transcript {
  route: string;
  caller: object;
  wasStopped: boolean;
}

/** The routes are told apart by what reaches the pipeline: only the SDK's Server hands it a real AbortSignal. */
async function observe(wire: Wire, { params, id, accept, meanwhile }: Case): Promise<Observed> {
  using calls = vi.spyOn(baton.inside.pipeline, "call");
  const collect = wire.call(id ?? ID, params, accept);
  await vi.waitUntil(() => calls.mock.calls.length > 0, { interval: 1, timeout: 10_000 });
  await meanwhile?.(wire);
  await calls.mock.results[0].value;
  // An internal error names its line in the log by a random id.
  const transcript = JSON.parse(JSON.stringify(await collect()).replaceAll(/error-[\da-f]{10}/g, "error-id"));
  expect(calls).toHaveBeenCalledOnce();
  const { signal, caller } = calls.mock.calls[0][2];
  const route = signal instanceof AbortSignal ? "SDK" : signal instanceof Cancellation ? "short" : "unknown";
  const wasStopped = held.calls.pop()?.signal.aborted ?? false;
  // Each request gets a function of its own, so its answer is compared.
  const principal = { ...caller.principal, latest: caller.principal.latest?.() };
  return { ...transcript, route, caller: { ...caller, principal, sessionId: typeof caller.sessionId }, wasStopped };
}

const read = (args?: object) => ({ name: "read_file", arguments: args });
const withToken = (name: string, progressToken: unknown) => ({ name, _meta: { progressToken } });
const result = (fields: object, id: unknown = ID) => ({ id, result: fields });
const failure = (code: string) => result({ isError: true, structuredContent: { error: { code } } });
const DONE = result({ content: [{ text: "done" }] });
const progress = (progressToken: unknown) =>
  ["first", "second"].map((message, index) => ({ params: { progressToken, progress: index + 1, message } }));

const cancelThenFinish = (requestId: number | string) => async (wire: Wire) => {
  await wire.cancel(requestId);
  held.calls[0].finish("done");
};

/** With the messages that each must give, so that the two routes cannot agree on nothing. */
const CASES: [string, Case, object[]][] = [
  ["a text", { params: read({ path: "a.txt" }) }, [result({ content: [{ text: expect.stringContaining("één") }] })]],
  [
    "an image",
    { params: read({ path: "a.png" }) },
    [result({ content: expect.arrayContaining([expect.objectContaining({ data: PNG })]) })],
  ],
  ["an id that is a string", { params: { name: "reporting" }, id: "7" }, [{ ...DONE, id: "7" }]],
  ["a tool's error", { params: read({ path: "gone.txt" }) }, [failure("NOT_FOUND")]],
  ["wrong arguments", { params: read({ wrong: 1 }) }, [failure("INVALID_ARGUMENT")]],
  ["no arguments", { params: read() }, [failure("INVALID_ARGUMENT")]],
  ["a tool that throws", { params: { name: "broken" } }, [failure("INTERNAL")]],
  ["progress", { params: withToken("reporting", "p") }, [...progress("p"), DONE]],
  ["progress with the token 0", { params: withToken("reporting", 0) }, [...progress(0), DONE]],
  ["progress that nobody asked for", { params: { name: "reporting" } }, [DONE]],
  ["a progress token and no progress", { params: withToken("broken", "p") }, [failure("INTERNAL")]],
  ["the cancellation of another call", { params: { name: "held" }, meanwhile: cancelThenFinish("7") }, [DONE]],
];

const VERSIONS = [...SUPPORTED_PROTOCOL_VERSIONS, STATELESS];
const ERAS = [
  ...[undefined, ...VERSIONS].flatMap((version) =>
    [true, false].map((hasSession) => ({
      title: `${version ?? "no stated version"} over HTTP ${hasSession ? "with" : "without"} a session`,
      connect: () => overHttp(baton, version, hasSession),
      usualRoute: "short",
      sdkAlwaysStreams: version === STATELESS,
      // Over HTTP, only a session ties a cancellation to the request that it names.
      canCancel: hasSession && version !== STATELESS,
    })),
  ),
  ...VERSIONS.map((version) => ({
    title: `${version} over stdio`,
    connect: () => overStdio(baton, version),
    usualRoute: version === STATELESS ? "SDK" : "short",
    sdkAlwaysStreams: false,
    canCancel: true,
  })),
];

describe.each(ERAS.map((era) => [era.title, era] as const))(
  "%s",
  (_title, { connect, usualRoute, sdkAlwaysStreams, canCancel }) => {
    /** A parameter that the protocol does not define means nothing to the SDK, and keeps a call off the short path. */
    async function observeBoth(given: Case) {
      const plain = await observe(await connect(), given);
      const throughSdk = await observe(await connect(), { ...given, params: { ...given.params, another: true } });
      expect([plain.route, throughSdk.route]).toEqual([usualRoute, "SDK"]);
      return { plain, throughSdk };
    }

    async function compare(given: Case) {
      const { plain, throughSdk } = await observeBoth(given);
      expect({ ...plain, route: "SDK" }).toEqual(throughSdk);
      return plain;
    }

    test.each(CASES)("both routes agree on %s", async (_name, given, messages) => {
      expect(await compare(given)).toMatchObject({ messages, wasStopped: false });
    });

    const wantsNoStream = { params: withToken("reporting", "p"), accept: "application/json" };
    if (sdkAlwaysStreams) {
      test("the one difference: only the short path keeps a stream from a client that accepts none", async () => {
        const { plain, throughSdk } = await observeBoth(wantsNoStream);
        expect(throughSdk).toMatchObject({ status: 200, messages: [...progress("p"), DONE] });
        expect([plain.status, plain.messages]).toEqual([200, throughSdk.messages.slice(-1)]);
      });
    } else {
      test("both routes agree on progress for a client that accepts no event stream", async () => {
        expect((await compare(wantsNoStream)).messages.at(-1)).toMatchObject(DONE);
      });
    }

    test("both routes agree on a cancellation", async () => {
      const observed = await compare({ params: { name: "held" }, meanwhile: cancelThenFinish(ID) });
      expect(observed).toMatchObject({ messages: canCancel ? [] : [DONE], wasStopped: canCancel });
    });

    test("both routes stop the call of a client that leaves", async () => {
      const observed = await compare({ params: { name: "held" }, meanwhile: (wire) => wire.leave() });
      expect(observed).toMatchObject({ messages: [], wasStopped: true });
    });
  },
);

test.each([
  { "mcp-protocol-version": undefined },
  { "mcp-protocol-version": "2027-01-01" },
  { "mcp-method": undefined },
  { "mcp-method": "tools/list" },
  { "mcp-name": undefined },
  { "mcp-name": "write_file" },
])("a call of 2026 is refused with the header %o", async (fault) => {
  const { url } = await startBaton({ files: { "a.txt": "one\n" } });
  const call = rpc("tools/call", { name: "read_file", arguments: { path: "a.txt" }, _meta: ENVELOPE });
  expect(await send(url, call, { headers: { ...HEADERS, ...fault } })).toMatchObject({
    status: 400,
    json: { error: { code: -32_020 } },
  });
});

test.each([
  { id: 1.5 },
  { id: null },
  { jsonrpc: "1.0" },
  { extra: true },
  { params: { name: "git_status", arguments: [] } },
  { params: { name: "git_status", _meta: "text" } },
  { params: { name: "git_status", _meta: { progressToken: {} } } },
  { params: { name: "git_status", _meta: ENVELOPE } },
])("a call that is malformed by %j is not served", async (fault) => {
  const { url } = await startBaton({ files: { "a.txt": "one\n" } });
  const { json } = await send(url, { ...rpc("tools/call", { name: "git_status" }), ...fault });
  expect(json).toHaveProperty("error.code");
});
