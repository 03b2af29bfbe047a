import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { CaptureCandidate } from "../../files/changes/changes.js";
import type { GitContext } from "../context.js";
import type { Difference } from "../diffs/raw.js";
import { diskNames } from "../respellings.js";
import { MODES, setEntries } from "./index-files.js";

export function isFile({ mode }: { readonly mode: string }): boolean {
  return mode !== MODES.absent && mode !== MODES.submodule;
}

/** Makes an index in `folder` that holds just the earlier side of these differences. */
export async function indexOfFormer(
  git: GitContext,
  folder: string,
  differences: readonly Difference[],
): Promise<string> {
  const index = join(folder, "index");
  const files = differences.filter(({ before }) => isFile(before));
  await setEntries(
    git,
    index,
    files.map(({ path, before }) => [git.gitPath(path), before]),
  );
  return index;
}

/**
 * Has git write these files of an index below `folder`, in one go and as a checkout would. A link becomes a file that
 * holds its target. Returns where to find each.
 */
export async function exportFiles(
  git: GitContext,
  folder: string,
  index: string,
  differences: readonly Difference[],
): Promise<(name: string) => string> {
  const files = join(folder, "files");
  const input = git.inputOf(differences.map(({ path }) => path));
  const args = ["checkout-index", "--force", `--prefix=${files}/`, "-z", "--stdin"];
  if (input !== "") await git.run(args, { index, input, overrides: [["core.symlinks", "false"]] });
  return (name) => join(files, git.gitPath(name));
}

/** What these files held on the earlier side of their differences, in the form that `Capture.finish` takes. */
export async function* formerFiles(
  git: GitContext,
  differences: readonly Difference[],
): AsyncGenerator<CaptureCandidate> {
  const onDisk = await diskNames(
    git,
    differences.map(({ path }) => path),
  );
  yield* differences
    .filter(({ before, after }) => !isFile(before) && isFile(after))
    .map(({ path }) => ({ path: onDisk(path) }));
  const files = differences.filter(({ before }) => isFile(before));
  if (files.length === 0) return;

  const { tempFolders } = git.dependencies;
  const folder = await tempFolders.make();
  try {
    const index = await indexOfFormer(git, folder, files);
    const locate = await exportFiles(git, folder, index, files);
    for (const { path, before } of files) {
      if (before.mode === MODES.link) {
        yield { path: onDisk(path), before: { kind: "link", target: await readFile(locate(path), "utf8") } };
      } else {
        const content = { [Symbol.asyncIterator]: () => createReadStream(locate(path))[Symbol.asyncIterator]() };
        yield {
          path: onDisk(path),
          before: { kind: "file", content, mode: before.mode === MODES.executable ? 0o755 : 0o644 },
        };
      }
    }
  } finally {
    await tempFolders.remove(folder);
  }
}
