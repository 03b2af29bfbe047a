// Builds the MCPB bundle for desktop clients, and server.json for the MCP registry.
//   npm run bundle -- [--name io.github.YOU/baton] [--url https://…/baton-mcp-VERSION.mcpb] [--out FOLDER]
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { manifestOf } from "./bundle/manifest.js";
import { serverJsonOf } from "./bundle/server-json.js";
import { npm, npmPackage } from "./outside-tools.js";

const PLATFORMS = ["darwin", "win32", "linux"];
const RIPGREP = new RegExp(`^node_modules/@vscode/ripgrep-(${PLATFORMS.join("|")})-(x64|arm64)$`);

const root = join(import.meta.dirname, "..");
const readJson = (name) => JSON.parse(readFileSync(join(root, name), "utf8"));
const writeJson = (path, value) => writeFileSync(path, `${JSON.stringify(value, undefined, 2)}\n`);

/** The built server with its locked dependencies. Only ripgrep comes per platform, and one bundle serves them all. */
function stage(folder, own) {
  for (const name of ["dist", "LICENSE", "package.json"])
    cpSync(join(root, name), join(folder, name), { recursive: true });
  const lock = readJson("package-lock.json");
  for (const [path, entry] of Object.entries(lock.packages)) {
    if (RIPGREP.test(path)) lock.packages[path] = { ...entry, os: undefined, cpu: undefined };
  }
  writeJson(join(folder, "package-lock.json"), lock);
  npm(["ci", "--omit=dev"], folder);

  const env = { ...process.env, TOOLSETS: "", READ_ONLY: "" };
  const tools = JSON.parse(execFileSync(process.execPath, [join(folder, "dist/main.js"), "tools", "--json"], { env }));
  writeJson(join(folder, "manifest.json"), manifestOf(own, tools, PLATFORMS));
}

function pack(bundle, own) {
  const mcpb = join(npmPackage("@anthropic-ai/mcpb", "2.1.2"), "dist/cli/cli.js");
  const folder = mkdtempSync(join(tmpdir(), "baton-bundle-"));
  try {
    stage(folder, own);
    execFileSync(process.execPath, [mcpb, "validate", join(folder, "manifest.json")], { stdio: "inherit" });
    execFileSync(process.execPath, [mcpb, "pack", folder, bundle], { stdio: ["ignore", "ignore", 2] });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function main() {
  const own = readJson("package.json");
  const text = { type: "string" };
  const { values } = parseArgs({ options: { name: text, url: text, out: text } });
  const { name = own.mcpName, url, out = join(root, ".cache/release") } = values;
  // A wrong name or address should not cost a whole build.
  if (name !== undefined) serverJsonOf(own, { name, url, sha256: "0".repeat(64) });

  mkdirSync(out, { recursive: true });
  const bundle = resolve(out, `${own.name}-${own.version}.mcpb`);
  pack(bundle, own);
  console.log(`Wrote ${bundle}`);
  if (name === undefined) return console.log("For server.json too, give its name: --name io.github.YOU/baton");

  const sha256 = createHash("sha256").update(readFileSync(bundle)).digest("hex");
  writeJson(join(out, "server.json"), serverJsonOf(own, { name, url, sha256 }));
  console.log(`Wrote ${resolve(out, "server.json")}`);
  if (own.mcpName !== name) console.log(`Before npm publish, add "mcpName": "${name}" to package.json.`);
}

try {
  main();
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
