import { isUtf8 } from "node:buffer";
import { LIMITS } from "../../base/limits.js";
import { decodeText } from "../../base/text/encoding.js";
import { formatBytes } from "../../base/wording.js";
import type { GitContext } from "../context.js";
import { batchFrom } from "../running/batches.js";
import type { Comparison } from "./comparison.js";
import { type Difference, PLAIN_DIFF } from "./raw.js";
import { wideTextDiff } from "./wide-text.js";

const BATCH_BYTES = 2 * 1024 * 1024;
const HEADER = "diff --git ";
const ESCAPES: Readonly<Record<string, string>> = {
  "\x07": "a",
  "\b": "b",
  "\t": "t",
  "\n": "n",
  "\v": "v",
  "\f": "f",
  "\r": "r",
  '"': '"',
  "\\": "\\",
};

/** A name as git writes it in a patch. */
function quote(name: string): string {
  const escaped = name.replaceAll(
    /[\0-\x1f"\\\x7f]/g,
    (unit) => `\\${ESCAPES[unit] ?? unit.charCodeAt(0).toString(8).padStart(3, "0")}`,
  );
  return escaped === name ? name : `"${escaped}"`;
}

function headerOf({ path, from = path }: Difference): string {
  return `${HEADER}${quote(`a/${from}`)} ${quote(`b/${path}`)}`;
}

/** Splits git's output by each file's header line. A file that became a link has two patches with the same header. */
function splitPatches(output: Buffer): Map<string, Buffer> {
  const patches = new Map<string, Buffer>();
  for (let start = 0; start < output.length;) {
    const end = output.indexOf(`\n${HEADER}`, start) + 1 || output.length;
    const header = output.toString("utf8", start, output.indexOf("\n", start));
    const [earlier, part] = [patches.get(header), output.subarray(start, end)];
    patches.set(header, earlier === undefined ? part : Buffer.concat([earlier, part]));
    start = end;
  }
  return patches;
}

/**
 * The patch of each file of a comparison, fetched in batches as they are asked for. A patch is picked from git's output
 * by its header, since a path also stands for the files below it, which the caller may not be allowed to read.
 */
export class Patches {
  private batch = new Map<string, Buffer>();

  constructor(
    private readonly git: GitContext,
    private readonly comparison: Comparison,
  ) {}

  async at(position: number, difference: Difference): Promise<string> {
    const { path, from, status, before, after } = difference;
    const header = headerOf(difference);
    if (status === "conflicted") return `${header}\nThis file has a conflict, so nothing of it is staged.\n`;
    if (from !== undefined) {
      const renaming = `rename from ${quote(from)}\nrename to ${quote(path)}\n`;
      if (before.id === after.id && before.mode === after.mode) return `${header}\nsimilarity index 100%\n${renaming}`;
      const patch = await this.decode(difference, (await this.fetch([from, path], "--find-renames")).get(header));
      return patch.replace(/^rename from [^\n]*\nrename to [^\n]*\n/m, () => renaming);
    }

    if (!this.batch.has(header)) {
      const next = batchFrom(this.comparison.differences, position);
      const plain = next.filter((other) => other.from === undefined && other.status !== "conflicted");
      this.batch = await this.fetch(
        plain.map((other) => other.path),
        "--no-renames",
        BATCH_BYTES,
      );
    }
    return this.decode(difference, this.batch.get(header) ?? (await this.fetch([path], "--no-renames")).get(header));
  }

  private async fetch(
    names: readonly string[],
    renames: string,
    maxOutputBytes?: number,
  ): Promise<Map<string, Buffer>> {
    const { git, comparison } = this;
    const { folder, prefix } = git.location;
    const above = folder === "." ? "" : `${folder}/`;
    const naming = [
      `--src-prefix=a/${above}`,
      `--dst-prefix=b/${above}`,
      ...(prefix === "" ? [] : [`--relative=${prefix}`]),
    ];
    const args = [...PLAIN_DIFF, "--unified=3", renames, ...naming, ...comparison.revisions, ...git.only(...names)];
    const overrides = [["core.bigFileThreshold", String(LIMITS.editableBytes)] as const];
    const completed = await git.attemptBytes(args, { index: comparison.index, overrides, maxOutputBytes });
    const { stdout, truncated, exitCode } = completed;
    if (!truncated && exitCode !== 0) throw git.failure(args, completed);
    return splitPatches(truncated ? stdout.subarray(0, stdout.lastIndexOf(`\n${HEADER}`) + 1) : stdout);
  }

  private async decode(difference: Difference, patch: Buffer | undefined): Promise<string> {
    if (patch === undefined) {
      const causes = `it has just changed, or its name is not UTF-8, or its diff is over ${formatBytes(LIMITS.gitListBytes)}`;
      return `${headerOf(difference)}\nThis file cannot be shown: ${causes}.\n`;
    }
    const firstHunk = patch.indexOf("\n@@ ") + 1;
    if (firstHunk === 0) {
      const text = patch.toString();
      const binary = text.indexOf("\nBinary files ") + 1;
      const recoded =
        binary === 0 ? undefined : await wideTextDiff(this.git, difference, this.comparison.index !== undefined);
      return recoded === undefined ? text : text.slice(0, binary) + recoded;
    }
    if (isUtf8(patch)) return patch.toString();
    const hunks = patch.subarray(firstHunk);
    const decoded = decodeText(hunks, { fallback: this.git.dependencies.defaultEncoding });
    return patch.toString("utf8", 0, firstHunk) + (decoded?.text ?? hunks.toString());
  }
}
