import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { unifiedDiff } from "../../base/text/diff.js";
import { decodeText, describeEncoding } from "../../base/text/encoding.js";
import { formatBytes, showName } from "../../base/wording.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import { readUpTo } from "../../files/workspace/open-file.js";
import type { DiffPage } from "./page.js";

async function read(path: CheckedPath): Promise<Buffer> {
  const bytes = await readUpTo(path, LIMITS.editableBytes);
  if (bytes !== undefined) return bytes;
  throw new BatonError(
    "TOO_LARGE",
    `${showName(path.relative)} is larger than ${formatBytes(LIMITS.editableBytes)}.`,
    "file_info with checksums tells whether two large files are the same.",
  );
}

/** Compares two files on disk by their text, whatever their encodings. It needs no repository. */
export async function fillTwoFiles(
  older: CheckedPath,
  newer: CheckedPath,
  fallback: string | undefined,
  page: DiffPage,
): Promise<void> {
  const [oldBytes, newBytes] = [await read(older), await read(newer)];
  if (oldBytes.equals(newBytes)) return;
  const [before, after] = [decodeText(oldBytes, { fallback }), decodeText(newBytes, { fallback })];
  const names = [`a/${older.relative}`, `b/${newer.relative}`] as const;
  const file = { path: newer.relative, from: older.relative, status: "modified" } as const;
  if (before === undefined || after === undefined) {
    return page.add("", file, `Binary files ${names.map(showName).join(" and ")} differ\n`);
  }

  const encodings = [before, after].map(({ encoding }) => describeEncoding(encoding));
  if (encodings[0] !== encodings[1]) page.note([`The encodings differ: ${encodings.join(" and ")}.`]);
  const inOneStyle = before.text.includes("\r\n") === after.text.includes("\r\n");
  if (!inOneStyle) page.note(["One file has CRLF line ends and the other has not. The diff leaves that out."]);
  const comparable = (text: string): string => (inOneStyle ? text : text.replaceAll("\r\n", "\n"));
  const { text, truncated } = unifiedDiff(comparable(before.text), comparable(after.text), {
    names,
    maxBytes: Infinity,
  });
  if (truncated) page.note(["Very long lines are cut. read_file has the rest."]);
  if (text !== "") page.add("", file, text);
}
