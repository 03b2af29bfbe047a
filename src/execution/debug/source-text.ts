import { BatonError } from "../../base/errors.js";
import { decodeText } from "../../base/text/encoding.js";
import { formatBytes, showName } from "../../base/wording.js";
import { readUpTo } from "../../files/workspace/open-file.js";
import type { Workspace } from "../../files/workspace/workspace.js";

const SOURCE_BYTES = 4 * 1024 * 1024;

export async function readSourceText(workspace: Workspace, path: string): Promise<string> {
  const bytes = await readUpTo(await workspace.resolve(path, "read"), SOURCE_BYTES);
  const text = bytes && decodeText(bytes)?.text;
  if (text !== undefined) return text;
  const message = `${showName(path)} is not a text of at most ${formatBytes(SOURCE_BYTES)}.`;
  throw new BatonError("NOT_TEXT", message, "Name a source file.");
}

/** The lines of a source file, as compilers count them. */
export async function readSourceLines(workspace: Workspace, path: string): Promise<string[]> {
  return (await readSourceText(workspace, path)).replace(/(\r\n?|\n)$/, "").split(/\r\n?|\n/);
}
