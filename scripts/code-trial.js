// Times the toolset `code` on a copy of Apache Commons Lang 3.12.0, which it changes and puts back.
// `apt-get source libcommons-lang3-java` has it. Give JUnit 5's and Hamcrest's jars as `java.classpath`, with --config.
// Usage: node scripts/code-trial.js FOLDER [options for baton]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const STATE_DIR = mkdtempSync(join(tmpdir(), "baton-trial-"));
const args = [join(import.meta.dirname, "../dist/main.js"), "--stdio", ...process.argv.slice(2)];
const env = { ...process.env, STATE_DIR, TOOLSETS: "files,code", CODE_CHECK_SECONDS: "30", LOG_LEVEL: "warn" };
const symbol = "org.apache.commons.lang3.StringUtils.isEmpty";
const path = "src/main/java/org/apache/commons/lang3/StringUtils.java";

async function connect() {
  const connected = new Client({ name: "trial", version: "1" });
  await connected.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  return connected;
}

async function time(label, name, input, summarise) {
  const started = performance.now();
  let data;
  do data = (await client.callTool({ name, arguments: input })).structuredContent;
  while (data.error?.details?.state === "indexing");
  if (data.error) throw new Error(`${label}: ${data.error.message}`);
  console.log(`| ${label} | ${((performance.now() - started) / 1000).toFixed(2)} s | ${summarise(data)} |`);
  return data;
}

const found = ({ results }) => `${results[0].symbols.length} found`;
const verdict = ({ errors, warnings, checkedFiles }) => `${errors} errors, ${warnings} warnings, ${checkedFiles} files`;
const size = (nodes) => nodes.reduce((sum, { children }) => sum + 1 + size(children), 0);
const changed = ({ files, notes = [] }) =>
  `${files.length} files; ${/caused (.*):/.exec(String(notes))?.[1] ?? "no new error"}`;

let client = await connect();
try {
  await time("First answer, with start and indexing", "find_symbols", { queries: [symbol] }, found);
  await time("The overloads of `StringUtils.join`", "find_symbols", { queries: ["StringUtils.join"] }, found);
  await time(
    "References to `StringUtils.isEmpty`",
    "find_references",
    { symbol },
    ({ total }) => `${total} references`,
  );
  await time(
    "Its callers, two levels",
    "code_hierarchy",
    { symbol, depth: 2 },
    ({ nodes, truncated }) => `${size(nodes)} symbols${truncated ? ", truncated" : ""}`,
  );
  await time("Diagnostics of the project", "diagnostics", {}, verdict);
  const { changeId } = await time("Rename it", "refactor", { action: "rename", symbol, newName: "hasNoText" }, changed);
  await time("Compile everything again", "diagnostics", { compile: true }, verdict);
  await time("Undo", "undo", { changeId }, changed);
  const edit = { path, old_str: "boolean isEmpty(", new_str: "boolean isVoid(" };
  const broken = await time("Rename only its declaration", "str_replace", edit, changed);
  await time("Undo", "undo", { changeId: broken.changeId }, changed);
  await time(
    "Impact of `Fraction.reduce`",
    "analyze_code",
    { analysis: "impact", symbol: "Fraction.reduce" },
    ({ affected, tests }) => `${affected.length} symbols, ${tests.length} tests`,
  );
  await client.close();
  client = await connect();
  await time("First answer after a restart", "find_symbols", { queries: [symbol] }, found);
} finally {
  await client.close();
  rmSync(STATE_DIR, { recursive: true, force: true });
}
