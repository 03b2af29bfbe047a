import { asUnreadable } from "../../base/descriptors.js";
import { unifiedDiff } from "../../base/text/diff.js";
import { type DecodedText, decodeText } from "../../base/text/encoding.js";
import { readUpTo } from "../../files/workspace/open-file.js";
import { type BlobRef, MODES } from "../content/index-files.js";
import type { GitContext } from "../context.js";
import type { Difference } from "./raw.js";

const MOST_BYTES = 2 * 1024 * 1024;

/** The diff of a UTF-16 file, which git takes for binary. Undefined for any other file. */
export async function wideTextDiff(
  git: GitContext,
  { path, from = path, before, after }: Difference,
  endsOnDisk: boolean,
): Promise<string | undefined> {
  // A name from git is never followed as a link.
  const readFromDisk = async (): Promise<Buffer | undefined> =>
    readUpTo(await git.workspace.resolve(path, "read", { followLink: false }), MOST_BYTES);
  const read = async (blob: BlobRef, isOnDisk: boolean): Promise<DecodedText | undefined> => {
    if (blob.mode === MODES.absent) return decodeText(Buffer.alloc(0));
    const bytes = await (isOnDisk ? readFromDisk().catch(asUnreadable) : git.readBlob(blob.id, MOST_BYTES));
    return bytes && decodeText(bytes);
  };
  const now = await read(after, endsOnDisk);
  const then = now && (await read(before, false));
  if (now === undefined || then === undefined) return undefined;
  if (![now, then].some(({ encoding }) => /^utf-(16|32)/.test(encoding.name))) return undefined;

  const label = (name: string, { mode }: BlobRef): string => (mode === MODES.absent ? "/dev/null" : name);
  const names = [label(`a/${from}`, before), label(`b/${path}`, after)] as const;
  const { text, truncated } = unifiedDiff(then.text, now.text, { names, maxBytes: Infinity });
  if (truncated) return `${text}Very long lines are cut. read_file has the rest.\n`;
  return text || `The text is the same, in ${then.encoding.name} before and ${now.encoding.name} now.\n`;
}
