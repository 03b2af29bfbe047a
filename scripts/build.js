// Compiles src/ into dist/, then runs each step in scripts/build-steps/, which add what the compiler does not emit.
import { spawnSync } from "node:child_process";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "..");
const dist = join(root, "dist");

rmSync(dist, { recursive: true, force: true });
const compiler = join(root, "node_modules/typescript/bin/tsc");
const { status } = spawnSync(process.execPath, [compiler], { cwd: root, stdio: ["ignore", 2, 2] });
if (status !== 0) process.exit(status ?? 1);

for (const name of readdirSync(join(root, "scripts/build-steps")).toSorted()) {
  const step = await import(`./build-steps/${name}`);
  await step.default({ root, dist });
}
writeFileSync(join(dist, ".built"), "");
