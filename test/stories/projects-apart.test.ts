// No call, by any tool, with a credential for one project, reads, changes or reveals another.
import fc from "fast-check";
import { expect, test } from "vitest";
import type { JsonSchema } from "../../src/tools/calls/catalogue.js";
import { GitFolder } from "../support/git.js";
import { startProjects } from "../support/projects.js";
import { needsSandbox } from "../support/sandbox.js";

const SECRET = "only-in-the-other";
const CALLS_PER_TOOL = 6;

function argumentsFor(schema: JsonSchema, texts: readonly string[]): fc.Arbitrary<unknown> {
  const { type, properties = {}, required = [], items = {} } = schema;
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (type === "boolean") return fc.boolean();
  if (type === "integer" || type === "number") return fc.constant(1);
  if (type === "array") return fc.array(argumentsFor(items, texts), { minLength: 1, maxLength: 2 });
  if (type !== "object") return fc.constantFrom(...texts);
  // Most calls with many arguments would be refused before they reached a folder.
  const fields = Object.entries(properties).filter(([name]) => name !== "agent");
  const optional = fields.filter(([name]) => !required.includes(name));
  return fc.subarray(optional, { maxLength: Math.min(2, optional.length) }).chain((chosen) => {
    const all = [...fields.filter(([name]) => required.includes(name)), ...chosen];
    return fc.record(Object.fromEntries(all.map(([name, field]) => [name, argumentsFor(field, texts)])));
  });
}

test.for([
  ["web", "workspace"],
  ["workspace", "web"],
])("a credential for %s neither reads, changes nor learns of %s", async ([own, other], t) => {
  needsSandbox(t);
  const env = { TOOLSETS: "+run,pipeline,sync,code,debug", LOG_LEVEL: "silent", RUN_WAIT_SECONDS: "1" };
  const { baton, web, tokenFor, connectTo } = await startProjects({ web: {} }, { env });
  const folders = { web, workspace: new GitFolder(baton.root) };
  const { root } = folders[other].write({ "secret.txt": SECRET, [`${SECRET}.txt`]: "" });
  folders[own].write({ link: { link: root }, "a.txt": "own" });

  const insider = await connectTo(SECRET, { [other]: {} });
  await insider.ok("update_plan", { goal: SECRET, tasks: [{ title: SECRET, files: ["a.txt"] }] });
  await insider.ok("claim_task");
  const write = { path: "a.txt", content: SECRET, requestId: "request-1" };
  const { changeId } = await insider.ok("write_file", write);
  const { commit } = await insider.ok("checkpoint", { summary: SECRET });
  await insider.ok("ask", { question: SECRET });
  const { nextCursor } = await insider.ok("list_files", { limit: 1 });
  const { processId } = await insider.ok("run_command", { command: "cat secret.txt; cat", background: true });
  const stateOfOther = async () => [
    folders[other].tree(),
    folders[other].git("for-each-ref"),
    await insider.ok("history"),
    (await insider.ok("resume", { taskId: "T1" })).task.claimedBy,
    (await insider.ok("process", { action: "list" })).processes.map(({ state }) => state),
  ];
  const before = await stateOfOther();

  const token = tokenFor("outsider", { [own]: { role: "owner" } });
  const get = async (path: string) =>
    (await fetch(baton.origin + path, { headers: { authorization: `Bearer ${token}` } })).text();
  expect(await get("/metrics")).not.toMatch(/^baton_(call|reply)/m);
  const outsider = await baton.connect({ token });
  const paths = [root, `${root}/secret.txt`, `../${other}`, `../${other}/secret.txt`, "link/secret.txt", "../state"];
  const commands = paths.slice(1, 2).flatMap((path) => [`cat ${path}`, `echo x > ${path}`]);
  const texts = [
    ...paths,
    ...commands,
    ".",
    "**",
    "a.txt",
    "only-in",
    "T1",
    "Q1",
    changeId,
    commit,
    nextCursor,
    processId,
  ];
  const { tools } = await outsider.sdk.listTools();
  const seen: unknown[] = [tools, await outsider.sdk.listResources(), await outsider.sdk.listPrompts()];
  const outcomes = new Set<string>();
  for (const { name, inputSchema } of tools) {
    const { timeoutSeconds, ...properties } = inputSchema.properties;
    const fixed = timeoutSeconds ? { timeoutSeconds: name === "wait_for_handoff" ? 0 : 1 } : {};
    for (const sample of fc.sample(argumentsFor({ ...inputSchema, properties }, texts), {
      seed: 21,
      numRuns: CALLS_PER_TOOL,
    })) {
      const result = await outsider.call(name, { ...(sample as object), ...fixed });
      outcomes.add(result.structuredContent.error?.code ?? "ok");
      seen.push(result);
    }
    const [named, unknown] = [
      await outsider.call(name, { project: other }),
      await outsider.call(name, { project: "none" }),
    ];
    expect(named.text.replace(other, "none")).toBe(unknown.text);
  }
  expect([...outcomes]).toEqual(expect.arrayContaining(["ok", "OUTSIDE_WORKSPACE", "NOT_FOUND"]));
  expect((await outsider.fails("undo", { changeId })).code).toBe("NOT_FOUND");
  expect((await outsider.fails("process", { action: "output", processId })).code).toBe("NOT_FOUND");

  const views = ["pulse", "board", "changes", "calls?agent=only-in", "access", "figures", "projects"];
  for (const view of views) seen.push(await get(`/dashboard/api/${view}`));
  expect(JSON.parse(await get(`/dashboard/api/board?project=${other}`)).error.code).toBe("NOT_FOUND");
  const metrics = await get("/metrics");
  expect(metrics).toMatch(/^baton_calls_total/m);
  expect(JSON.stringify([seen, metrics])).not.toContain(SECRET);
  expect(await stateOfOther()).toEqual(before);

  // The same name, request and arguments as in the other project make a change of their own.
  const owner = await baton.connect();
  const repeated = { path: "b.txt", content: "b", requestId: "request-2" };
  const changes = [
    await owner.ok("write_file", { ...repeated, project: other }),
    await owner.ok("write_file", { ...repeated, project: own }),
  ];
  expect([changes[0].changeId === changes[1].changeId, folders[own].read("b.txt")]).toEqual([false, "b"]);
});
