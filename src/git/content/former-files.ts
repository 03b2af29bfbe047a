import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Candidate } from "../../files/changes/changes.js";
import type { Checkout } from "../checkout.js";
import type { Difference } from "../diffs/raw.js";
import { MODES, setEntries } from "./index-files.js";

export function isFile({ mode }: { readonly mode: string }): boolean {
  return mode !== MODES.absent && mode !== MODES.submodule;
}

/** Makes an index in `folder` that holds just the earlier side of these differences. */
export async function indexOfFormer(
  checkout: Checkout,
  folder: string,
  differences: readonly Difference[],
): Promise<string> {
  const index = join(folder, "index");
  const files = differences.filter(({ before }) => isFile(before));
  await setEntries(
    checkout,
    index,
    files.map(({ path, before }) => [checkout.gitPath(path), before]),
  );
  return index;
}

/**
 * Has git write these files of an index below `folder`, in one go and as a checkout would. A link becomes a file that
 * holds its target. Returns where to find each.
 */
export async function exportFiles(
  checkout: Checkout,
  folder: string,
  index: string,
  names: readonly string[],
): Promise<(name: string) => string> {
  const files = join(folder, "files");
  const input = names.map((name) => `${checkout.gitPath(name)}\0`).join("");
  const args = ["checkout-index", "--force", `--prefix=${files}/`, "-z", "--stdin"];
  if (input !== "") await checkout.run(args, { index, input, overrides: [["core.symlinks", "false"]] });
  return (name) => join(files, checkout.gitPath(name));
}

/** What these files held on the earlier side of their differences, as a capture wants it. */
export async function* formerFiles(checkout: Checkout, differences: readonly Difference[]): AsyncGenerator<Candidate> {
  yield* differences.filter(({ before, after }) => !isFile(before) && isFile(after)).map(({ path }) => ({ path }));
  const files = differences.filter(({ before }) => isFile(before));
  if (files.length === 0) return;

  const { scratch } = checkout.surroundings;
  const folder = await scratch.make();
  try {
    const index = await indexOfFormer(checkout, folder, files);
    const locate = await exportFiles(
      checkout,
      folder,
      index,
      files.map(({ path }) => path),
    );
    for (const { path, before } of files) {
      if (before.mode === MODES.link) {
        yield { path, before: { kind: "link", target: await readFile(locate(path), "utf8") } };
      } else {
        const content = { [Symbol.asyncIterator]: () => createReadStream(locate(path))[Symbol.asyncIterator]() };
        yield { path, before: { kind: "file", content, mode: before.mode === MODES.executable ? 0o755 : 0o644 } };
      }
    }
  } finally {
    await scratch.remove(folder);
  }
}
