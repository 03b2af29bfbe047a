import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The audit as an operator reads it, the oldest first. Every line must be JSON. */
export function auditLines(stateFolder: string, kind: "calls" | "refusals" | "events"): any[] {
  const folder = join(stateFolder, "audit");
  return readdirSync(folder)
    .filter((name) => name.startsWith(kind))
    .toSorted()
    .flatMap((name) => readFileSync(join(folder, name), "utf8").trimEnd().split("\n"))
    .map((line) => JSON.parse(line));
}
