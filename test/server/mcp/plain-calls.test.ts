import { expect, test } from "vitest";
import { startBaton } from "../../support/baton.js";
import { rpc, send } from "../../support/raw-http.js";

const ENVELOPE = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};
const HEADERS = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "read_file" };

test.each([
  ["2025", {}, {}],
  ["2026", ENVELOPE, HEADERS],
])("in %s, a plain call gets the very answer that the SDK's server gives", async (_era, _meta, headers) => {
  const { url } = await startBaton({ files: { "a.txt": "one\n" } });
  for (const args of [{ path: "a.txt" }, { path: "gone.txt" }, { wrong: 1 }, undefined]) {
    const params = { name: "read_file", arguments: args, _meta };
    const plain = await send(url, rpc("tools/call", params), { headers });
    const throughSdk = await send(url, rpc("tools/call", { ...params, another: "parameter" }), { headers });
    expect(plain.json.result.content).toHaveLength(1);
    expect([plain.status, plain.json]).toEqual([throughSdk.status, throughSdk.json]);
  }
});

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
