import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { LIMITS } from "../../base/limits.js";
import type { Checkout } from "../checkout.js";
import { type Blob, MODES, setEntries } from "../content/index-files.js";
import type { Versions } from "../types.js";

/** One version of a file in conflict. Stage 1 is the common one, 2 ours and 3 theirs. */
export interface Staged extends Blob {
  readonly stage: string;
  /** By git's name. */
  readonly path: string;
}

/** Lets the handoff merge those of its files that git could not. Gives the tree with them in it, and their git names. */
export async function settleRecord(
  checkout: Checkout,
  tree: string,
  conflicts: readonly Staged[],
): Promise<{ tree: string; settled: string[] }> {
  const { handoff } = checkout.surroundings.plugIns;
  if (handoff === undefined || checkout.found.folder !== ".") return { tree, settled: [] };
  const files = new Map<string, Versions>();
  for (const file of handoff.artifacts) {
    const versions = await versionsOf(
      checkout,
      conflicts.filter(({ path }) => path === file),
    );
    if (versions !== undefined) files.set(file, versions);
  }
  if (files.size === 0) return { tree, settled: [] };

  const read = async (file: string): Promise<string> => (await textOf(checkout, `${tree}:${file}`)) ?? "";
  const entries: [string, Blob][] = [];
  for (const [file, input] of await handoff.mergeRecord(checkout.call, { files, read })) {
    const id = (await checkout.run(["hash-object", "-w", "--no-filters", "--stdin"], { input })).trim();
    const ours = conflicts.find(({ path, stage }) => path === file && stage === "2");
    entries.push([file, { mode: ours?.mode ?? MODES.file, id }]);
  }
  return checkout.surroundings.scratch.use(async (folder) => {
    const index = join(folder, "index");
    await checkout.run(["read-tree", tree], { index });
    await setEntries(checkout, index, entries);
    return { tree: (await checkout.run(["write-tree"], { index })).trim(), settled: entries.map(([file]) => file) };
  });
}

/** Undefined unless both sides have the file, as UTF-8 text. */
async function versionsOf(checkout: Checkout, stages: readonly Staged[]): Promise<Versions | undefined> {
  if (stages.some(({ mode }) => mode !== MODES.file && mode !== MODES.executable)) return undefined;
  const read = async (wanted: string, ifAbsent?: string): Promise<string | undefined> => {
    const id = stages.find(({ stage }) => stage === wanted)?.id;
    return id === undefined ? ifAbsent : textOf(checkout, id);
  };
  const [base, ours, theirs] = await Promise.all([read("1", ""), read("2"), read("3")]);
  return base === undefined || ours === undefined || theirs === undefined ? undefined : { base, ours, theirs };
}

async function textOf(checkout: Checkout, object: string): Promise<string | undefined> {
  const { stdout, truncated, exitCode } = await checkout.attempt(["cat-file", "blob", object], {
    maxOutputBytes: LIMITS.artifactBytes,
  });
  return truncated || exitCode !== 0 || !isUtf8(stdout) || stdout.includes(0) ? undefined : stdout.toString();
}
