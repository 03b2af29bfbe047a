import { asUnreadable } from "../../../base/descriptors.js";
import { LIMITS } from "../../../base/limits.js";
import { decodeText } from "../../../base/text/encoding.js";
import { openForReading } from "../../workspace/open-file.js";
import { type IgnorePattern, namesToMatch, parseIgnorePattern } from "./ignore-pattern.js";

/** Left out of listings and of a new repository even where no ignore file says so. One can bring them back with `!`. */
export const DEFAULT_IGNORES = ["node_modules/", "__pycache__/", ".venv/", ".hg/", ".svn/"];

/** The rules of every ignore file from the root down to one folder. They form one list, so that the last one wins. */
export class IgnoreRules {
  static readonly USUAL = new IgnoreRules("", []).with(".", DEFAULT_IGNORES.join("\n"));

  private constructor(
    /** Equal for rules that are the same. */
    readonly source: string,
    private readonly patterns: readonly IgnorePattern[],
  ) {}

  with(folder: string, ignoreFile: string): IgnoreRules {
    const depth = folder === "." ? 0 : folder.split("/").length;
    const added = ignoreFile.split(/\r?\n/).flatMap((line) => parseIgnorePattern(line, depth) ?? []);
    if (added.length === 0) return this;
    return new IgnoreRules(`${this.source}\0${folder}\0${ignoreFile}`, [...this.patterns, ...added]);
  }

  /** Asks about the entry alone. What lies in an ignored folder is ignored whatever this says. */
  ignores(path: string, isFolder: boolean): boolean {
    const names = namesToMatch(path);
    const last = this.patterns.findLast((pattern) => (isFolder || !pattern.onlyFolders) && pattern.matches(names));
    return last !== undefined && !last.isNegated;
  }
}

/** As in git, an ignore file that is a link or cannot be read counts as empty. */
export async function readIgnoreFile(real: string): Promise<string> {
  const handle = await openForReading(real).catch(asUnreadable);
  if (handle === undefined) return "";
  try {
    const stats = await handle.stat();
    if (!stats.isFile() || stats.size > LIMITS.ignoreFileBytes) return "";
    return decodeText(await handle.readFile())?.text ?? "";
  } finally {
    await handle.close();
  }
}
