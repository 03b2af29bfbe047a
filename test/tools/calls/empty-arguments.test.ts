import { expect, test } from "vitest";
import { TOOLSET_NAMES } from "../../../src/tools/tool.js";
import { catalogueFor } from "../../../src/cli/wiring/toolsets.js";
import type { JsonSchema } from "../../../src/tools/calls/catalogue.js";
import { parseArguments } from "../../../src/tools/calls/parse-arguments.js";
import { startBaton } from "../../support/baton.js";

const KEPT = [
  "checkpoint.directives",
  "edit_files.edits.content",
  "edit_files.edits.expectedText",
  "edit_files.edits.new_str",
  "edit_files.edits.replacement",
  "run_command.stdin",
  "update_plan.blueprint",
  "update_plan.directives",
  "update_plan.goal",
  "update_plan.tasks.assignee",
  "update_plan.tasks.check",
  "update_plan.tasks.details",
];

/** The least that a schema accepts. */
function least(schema: JsonSchema): any {
  if (schema.enum) return schema.enum[0];
  if (schema.type === "array") return [least(schema.items!)];
  if (schema.type !== "object") return { string: "x", boolean: true }[schema.type!] ?? 1;
  return Object.fromEntries((schema.required ?? []).map((key) => [key, least(schema.properties![key]!)]));
}

/** For each optional field at any depth, a valid value without it and the same with it empty. */
function* variants(schema: JsonSchema, name: string): Generator<[name: string, without: unknown, empty: unknown]> {
  if (schema.items) for (const [field, a, b] of variants(schema.items, name)) yield [field, [a], [b]];
  if (!schema.properties || schema.additionalProperties) return;
  const base = least(schema);
  yield [`${name}.wait_for_previous`, base, { ...base, wait_for_previous: true }];
  for (const [key, inner] of Object.entries(schema.properties)) {
    if (!schema.required?.includes(key)) yield [`${name}.${key}`, base, { ...base, [key]: "" }];
    for (const [field, a, b] of variants(inner, `${name}.${key}`))
      yield [field, { ...base, [key]: a }, { ...base, [key]: b }];
  }
}

test("every tool takes an empty optional argument, or one that a client adds, as absent", async () => {
  const config = { scripts: {}, tools: { hide: [], descriptions: {} } };
  const settings: any = { toolsets: TOOLSET_NAMES, config, debugAddresses: [], runWaitSeconds: 5 };
  const seen: string[] = [];
  const kept: string[] = [];
  for (const { input, listing } of (await catalogueFor(settings)).entries) {
    const parse = (args: unknown) => JSON.stringify(parseArguments(args, input, listing.inputSchema));
    for (const [name, without, empty] of variants(listing.inputSchema, listing.name)) {
      seen.push(name);
      if (parse(empty) !== parse(without)) kept.push(name);
    }
    expect(JSON.stringify(listing)).not.toContain("keepsEmpty");
  }
  expect(kept.sort()).toEqual(KEPT);
  expect(seen).toEqual(
    expect.arrayContaining(["find_symbols.queries.line", "debug_breakpoints.add.line", "run_pipeline.steps.if"]),
  );
});

test("a model that fills in every argument gets what it meant, and no more", async () => {
  const baton = await startBaton({
    files: { a: "one two\n", b: "two\n" },
    env: { TOOLSETS: "files,handoff,pipeline" },
  });
  const client = await baton.connect();
  const common = { dryRun: "", requestId: "", agent: "" };
  const edit = { glob: "", new_str: "", replacement: "", content: "", expectedText: "", startLine: "", old_str: "" };
  const edits = [
    { ...edit, op: "replace", path: "a", old_str: " two" },
    { ...edit, op: "write", path: "empty" },
  ];
  const step = { id: "", tool: "edit_files", args: { edits, ...common }, use: "", if: "", unless: "" };
  await client.ok("run_pipeline", { steps: [step], ...common });

  for (const [tool, args] of [
    ["edit_files", { edits: [{ ...edit, op: "replace", path: "", old_str: "two" }] }],
    ["edit_files", { edits: [{ ...edit, op: "delete", path: "" }] }],
    ["edit_files", { edits: [{ ...edit, op: "move", path: "a", destination: "" }] }],
    ["undo", { changeId: "", taskId: "", by: "", since: "", ref: "", path: "", repo: "", putBack: "" }],
    ["delete_file", { path: "a", confirm: "" }],
  ] as const)
    expect((await client.fails(tool, { ...args, ...common })).code).toBe("INVALID_ARGUMENT");
  expect(baton.tree()).toEqual({ a: "one\n", b: "two\n", empty: "" });

  for (const { name, arguments: all } of (await client.sdk.listPrompts()).prompts) {
    const empty = Object.fromEntries(all.map((one: any) => [one.name, ""]));
    expect(await client.sdk.getPrompt({ name, arguments: empty })).toEqual(await client.sdk.getPrompt({ name }));
  }
});
