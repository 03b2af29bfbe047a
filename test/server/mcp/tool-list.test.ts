import { expect, test } from "vitest";
import { TOOLSET_NAMES } from "../../../src/tools/tool.js";
import { startBaton } from "../../support/baton.js";

const listed = async (env = {}) => (await (await (await startBaton({ env })).connect()).sdk.listTools()).tools;

function expectPlain(schema: any, where: string) {
  expect(schema.type, where).toBeTypeOf("string");
  for (const key of ["anyOf", "oneOf", "allOf", "$ref", "$schema"]) expect(schema, where).not.toHaveProperty([key]);
  if (schema.type === "object") expect(Object.keys(schema.properties ?? {}), where).not.toEqual([]);
  if (schema.type === "array") expectPlain(schema.items, `${where}[]`);
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    expect(name).toMatch(/^([a-z][A-Za-z]*|old_str|new_str)$/);
    expectPlain(property, `${where}.${name}`);
  }
}

test("the default list, which every chat pays for, stays under 32 KB", async () => {
  expect(Buffer.byteLength(JSON.stringify(await listed()))).toBeLessThan(32_000);
});

test("every tool has a schema that all clients accept, and all four hints", async () => {
  for (const tool of await listed({ TOOLSETS: TOOLSET_NAMES.join(",") })) {
    expectPlain(tool.inputSchema, tool.name);
    expect(tool.inputSchema.properties.agent).toEqual({ type: "string" });
    expect(Object.keys(tool.annotations)).toHaveLength(4);
    expect(Buffer.byteLength(tool.description), tool.name).toBeLessThan(2048);
  }
});

test("the operator can hide a tool and describe another", async () => {
  const config = { tools: { hide: ["delete_file"], descriptions: { read_file: "Reads our contracts." } } };
  const client = await (await startBaton({ config })).connect();
  const { tools } = await client.sdk.listTools();
  expect(tools.find(({ name }: any) => name === "read_file").description).toBe("Reads our contracts.");
  expect(await client.toolNames()).not.toContain("delete_file");
  await expect(client.call("delete_file", { path: "a", confirm: true })).rejects.toThrow("Unknown tool");
  await expect(startBaton({ config: { tools: { hide: ["delete_files"] } } })).rejects.toThrow("does not exist");
});
