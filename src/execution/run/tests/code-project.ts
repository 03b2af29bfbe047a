import { isAbsolute, posix, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import pMap from "p-map";
import { BatonError } from "../../../base/errors.js";
import { childName } from "../../../base/paths.js";
import { decodeText } from "../../../base/text/encoding.js";
import { formatBytes, showName } from "../../../base/wording.js";
import type { CheckedPath } from "../../../files/workspace/checked-path.js";
import { readUpTo } from "../../../files/workspace/open-file.js";
import type { Workspace } from "../../../files/workspace/workspace.js";

const SOURCE_BYTES = 1024 * 1024;
const READS_AT_ONCE = 16;

/** A folder that one build or test runner serves, with the files that it had when found. Paths are workspace names. */
export class CodeProject {
  private readonly known: ReadonlySet<string>;

  constructor(
    readonly workspace: Workspace,
    readonly folder: CheckedPath,
    /** The files that git does not ignore. */
    readonly files: readonly string[],
  ) {
    this.known = new Set(files);
  }

  holds(path: string): boolean {
    return this.known.has(path);
  }

  /** The workspace's name for a path within the project. */
  child(local: string): string {
    return childName(this.folder.realRelative, local);
  }

  /** A path as a program that runs in the project's folder takes it. With `./` in front it cannot pass for an option. */
  local(path: string): string {
    return `./${posix.relative(`/${this.folder.realRelative}`, `/${path}`)}`;
  }

  absolute(path: string): string {
    return resolve(this.folder.real, this.local(path));
  }

  /** The file of the project that a runner means by an absolute path, a URL, or a path from the project's folder. */
  fileAt(printed: string): string | undefined {
    let path = printed;
    try {
      if (printed.startsWith("file:")) path = fileURLToPath(printed);
    } catch {
      return undefined;
    }
    const name = this.workspace.mounts.place(isAbsolute(path) ? path : resolve(this.folder.real, path))?.relative;
    return name !== undefined && this.holds(name) ? name : undefined;
  }

  /** The text of a source file. It is empty for one that is gone, binary, or too large to be written by hand. */
  source(path: string): Promise<string> {
    return this.read(path, SOURCE_BYTES).catch(() => "");
  }

  /** Visits source files in no fixed order. */
  async eachSource(paths: readonly string[], visit: (path: string, text: string) => void): Promise<void> {
    await pMap(paths, async (path) => visit(path, await this.source(path)), { concurrency: READS_AT_ONCE });
  }

  async read(path: string, mostBytes: number): Promise<string> {
    const bytes = await readUpTo(await this.workspace.resolve(path, "read"), mostBytes);
    if (bytes === undefined) throw tooLargeToRead(path, mostBytes);
    return decodeText(bytes)?.text ?? "";
  }
}

export function tooLargeToRead(name: string, mostBytes: number): BatonError {
  return new BatonError(
    "TOO_LARGE",
    `${showName(name)} is over ${formatBytes(mostBytes)}.`,
    "Run fewer tests at a time.",
  );
}
