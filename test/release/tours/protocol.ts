import { startBaton } from "../../support/baton.js";
import { ERAS } from "../../support/client.js";
import { startInRepository } from "../../support/git.js";
import { bareSchema, INPUT, shapeOf } from "../compare.js";
import type { Recorder } from "../recorder.js";

const TOOLSETS = ["files", "git", "handoff", "sync", "run", "pipeline", "code", "debug"];

/** Tools, prompts and resources as clients are shown them, and who is shown which tool. */
export async function listings(record: Recorder) {
  const everything = { TOOLSETS: TOOLSETS.join() };
  const { baton, client: owner } = await startInRepository({ env: everything });
  for (const era of ERAS) {
    const { sdk } = await baton.connect({ era });
    record.value(`capabilities in ${era}`, Object.keys(sdk.getServerCapabilities()));
  }
  await owner.ok("update_plan", { goal: "Ship", tasks: [{ title: "Build" }] });
  await owner.ok("record_decision", { title: "Text", context: "It is simple", decision: "Use text" });
  await owner.ok("checkpoint", { summary: "All four resources now exist" });
  const { sdk } = owner;
  for (const { name, inputSchema } of (await sdk.listTools()).tools) {
    record.value(`tool ${name}`, { [INPUT]: bareSchema(inputSchema) });
  }
  for (const { name, arguments: all = [] } of (await sdk.listPrompts()).prompts) {
    const properties = Object.fromEntries(all.map((each) => [each.name, {}]));
    const required = all.filter((each) => each.required).map((each) => each.name);
    const result = await sdk.getPrompt({ name, arguments: Object.fromEntries(required.map((each) => [each, "a"])) });
    record.value(`prompt ${name}`, { [INPUT]: { properties, required }, result: shapeOf(result) });
  }
  for (const { uri, name, mimeType } of (await sdk.listResources()).resources) {
    record.value(`resource ${uri}`, { name, mimeType, result: shapeOf(await sdk.readResource({ uri })) });
  }

  for (const role of ["reader", "planner", "builder"] as const) {
    record.value(`tools of a ${role}`, await (await baton.connect({ role })).toolNames());
  }
  const choices = [...TOOLSETS, "basic"].map((name) => ({ TOOLSETS: name }));
  for (const env of [...choices, { ...everything, READ_ONLY: "true" }]) {
    const client = await (await startBaton({ env })).connect();
    record.value(`tools with ${"READ_ONLY" in env ? "READ_ONLY" : env.TOOLSETS}`, await client.toolNames());
  }
}
