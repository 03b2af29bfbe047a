import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import type { TestContext } from "vitest";
import { cleanUp } from "../../support/clean-up.js";
import { temporaryFolder } from "../../support/folder.js";
import { startInRepository } from "../../support/git.js";
import { QUICK_JVMS } from "../../support/java.js";
import { needs } from "../../support/programs.js";
import { needsSandbox } from "../../support/sandbox.js";
import type { Recorder } from "../recorder.js";

const SUMS = {
  "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }',
  "sum.js": "export function sum(a, b) {\n  if (a < 0) {\n    return 0;\n  }\n  return a - b;\n}\n",
  "sum.test.js": `import assert from "node:assert";
import test from "node:test";
import { sum } from "./sum.js";
test("adds nothing", () => assert.equal(sum(1, 0), 1));
test("adds", () => assert.equal(sum(1, 1), 2));
`,
};

export async function run(record: Recorder, context: TestContext) {
  needsSandbox(context);
  const config = { scripts: { greet: "echo hello" } };
  const { client } = await startInRepository({ files: SUMS, env: { TOOLSETS: "handoff,run" }, config });
  const { ok, fails } = record.calling(client);
  await ok("run_command", { script: "greet" });
  await ok("run_command", { command: "cat > made.txt", stdin: "made" });
  const { processId } = await ok("run_command", { command: "echo ready; sleep 600", background: true });
  await ok("process", { action: "wait", processId, until: "ready" });
  await ok("process", { action: "output", processId });
  await ok("process", { action: "list" });
  await ok("process", { action: "stop", processId });
  await ok("run_tests", { coverage: true });
  await client.ok("update_plan", {
    tasks: [
      { title: "Fail", check: "false" },
      { title: "Pass", check: "true" },
    ],
  });
  await fails("CHECK_FAILED", "checkpoint", { summary: "Done", taskId: "T1", status: "done" });
  await ok("checkpoint", { summary: "Done", taskId: "T2", status: "done" });
  await ok("resume", { taskId: "T2" });
}

const SHOP = {
  "tsconfig.json": '{ "compilerOptions": { "strict": true, "module": "nodenext", "lib": ["es5"], "types": [] } }',
  "item.ts": `/** A thing to buy. */
export class Item {
  cents = 1;
  price(): number {
    return Math.abs(this.cents);
  }
}
export class Gift extends Item {}
export function total(item: Item): number {
  return item.price();
}
`,
  "item.test.ts":
    'import { Gift, Item, total } from "./item.js";\nexport function buys() {\nreturn total(new Item());\n}\n',
  "broken.ts": "export const gift = new Gift();\n",
};

export async function code(record: Recorder, context: TestContext) {
  needsSandbox(context);
  const home = process.env.TEST_NODE_SERVERS;
  if (home === undefined) context.skip("the typescript language server is missing: see .ci/install/code.sh");
  const env = { TOOLSETS: "code", CODE_WAIT_SECONDS: "40", CODE_CHECK_SECONDS: "0" };
  const absent = { command: "baton-test-absent-server", extensions: [".absent"], needsTrust: false };
  const config = { languageServers: { typescript: { home }, others: { absent } } };
  const { repo, client } = await startInRepository({ files: SHOP, env, config });
  const { ok, fails } = record.calling(client);

  await ok("find_symbols", {
    queries: [{ symbol: "Item" }, { path: "item.ts", line: 5, column: 17 }, { symbol: "No" }],
  });
  await ok("find_references", { symbol: "Item.cents", kind: "references" });
  await ok("find_references", { symbol: "Item", kind: "implementations" });
  await ok("find_references", { symbol: "Item", limit: 1 });
  const symbols = { callers: "Item.price", callees: "total", supertypes: "Gift", subtypes: "Item" };
  for (const [direction, symbol] of Object.entries(symbols))
    await ok("code_hierarchy", { symbol, direction, depth: 2 });
  await ok("analyze_code", { analysis: "unused" });
  await ok("analyze_code", { analysis: "impact", symbol: "Item.price" });
  repo.write({ "broken.ts": `${SHOP["broken.ts"]}\n` });
  for (const scope of ["project", "changed"]) await ok("diagnostics", { scope });
  const { fixes } = await ok("refactor", { action: "list_fixes", path: "broken.ts", line: 1 });
  await ok("refactor", { action: "apply_fix", path: "broken.ts", line: 1, fix: fixes[0].title });
  for (const action of ["organize_imports", "format"]) await ok("refactor", { action, path: "item.test.ts" });
  await ok("refactor", { action: "rename", symbol: "total", newName: "sum" });
  repo.write({ "a.absent": "a" });
  await fails("UNAVAILABLE", "refactor", { action: "format", path: "a.absent" });
  await ok("code_status");
}

const COUNTER = `public class Counter {
  static int twice(int[] values) {
    return values[0] * 2;
  }

  public static void main(String[] args) throws Exception {
    int[] values = { 1, 2 };
    int result = twice(values);
    System.out.println(result);
    if (args.length == 0) Thread.sleep(600_000);
    new java.io.File("made.txt").createNewFile();
    throw new IllegalStateException("The end");
  }
}
`;

/** Starts a JVM that a debugger can attach to while it sleeps, and gives its address. */
async function sleepingJvm() {
  const { root } = temporaryFolder({ "Counter.java": COUNTER });
  execFileSync("javac", ["-J-XX:TieredStopAtLevel=1", "-g", "Counter.java"], { cwd: root });
  const agent = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0";
  const jvm = spawn("java", [agent, "-cp", root, "Counter"]);
  cleanUp(() => jvm.kill("SIGKILL"));
  let printed = "";
  while (!printed.endsWith("\n2\n")) printed += (await once(jvm.stdout, "data")).join("");
  return `127.0.0.1:${/address: (\d+)/.exec(printed)![1]}`;
}

export async function debug(record: Recorder, context: TestContext) {
  needsSandbox(context);
  needs(context, "javac");
  const address = await sleepingJvm();
  const path = "Counter.java";
  const env = { TOOLSETS: "files,debug", DEBUG_ATTACH: address, ...QUICK_JVMS };
  const { client } = await startInRepository({ files: { [path]: COUNTER }, env });
  const { ok } = record.calling(client);

  await ok("debug_session", { action: "launch", main: "Counter", args: ["end"], breakpoints: [{ path, line: 8 }] });
  await ok("debug_session", { action: "list" });
  const add = [
    { exception: "java.lang.IllegalStateException", uncaughtOnly: true },
    { path, line: 9, condition: "result < 0" },
  ];
  await ok("debug_breakpoints", { add });
  for (const view of ["variables", "stack", "threads"]) await ok("debug_inspect", { view });
  await ok("debug_inspect", { expression: "values", limit: 1 });
  await ok("debug_step", { action: "into" });
  await client.ok("str_replace", { path, old_str: "* 2", new_str: "* 3" });
  await ok("debug_swap");
  for (const action of ["into", "out", "over", "wait", "continue", "continue"]) await ok("debug_step", { action });

  await ok("debug_session", { action: "attach", address });
  await ok("debug_step", { action: "pause" });
  await ok("debug_session", { action: "detach" });
}
