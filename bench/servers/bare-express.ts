// The floor for a read over HTTP: the same reply, with no protocol, credential, confinement or record.
import { readFile } from "node:fs/promises";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import express from "express";

const root = process.argv[2] ?? ".";
const app = express().disable("etag");
app.post("/mcp", express.json(), async (request, response) => {
  const { id, params } = request.body as { id: number; params: { arguments: { path: string } } };
  const text = await readFile(join(root, params.arguments.path), "utf8");
  const result = { content: [{ type: "text", text }], structuredContent: { content: text } };
  response.json({ jsonrpc: "2.0", id, result });
});
const server = app.listen(0, "127.0.0.1", () => console.log(`127.0.0.1:${(server.address() as AddressInfo).port}`));
