import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { pace } from "../../base/pace.js";
import { EditedText } from "../../base/text/edited-text.js";
import { decodeText } from "../../base/text/encoding.js";
import { locateAll } from "../../base/text/locate-text.js";
import { count, listSome, showName } from "../../base/wording.js";
import { isDocument } from "../documents/documents.js";
import type { CheckedPath } from "../workspace/checked-path.js";
import { openFile, readIfSmall } from "../workspace/open-file.js";
import type { RegexEdit, ReplaceEdit } from "./operations.js";
import type { Planning } from "./planning.js";
import type { NamedText } from "./regex-worker.js";

export type GlobEdit = ReplaceEdit | RegexEdit;

export interface Survey {
  /** The files that matched on disk. */
  readonly matching: readonly CheckedPath[];
  readonly searched: number;
  readonly notes: readonly string[];
}

interface FileOnDisk extends NamedText {
  readonly checked: CheckedPath;
}

type Skip = "documents" | "too large to edit" | "binary" | "unreadable";

/** Small files are read and searched in groups. Larger ones go alone, which bounds the memory. */
const GROUP_FILES = 32;
const SMALL_BYTES = 256 * 1024;

async function readUpTo(path: CheckedPath, mostBytes: number): Promise<Buffer | undefined> {
  const { handle, stats } = await openFile(path);
  try {
    return stats.size > mostBytes ? undefined : await handle.readFile();
  } finally {
    await handle.close();
  }
}

async function textOnDisk(
  name: string,
  mostBytes: number,
  edit: GlobEdit,
  planning: Planning,
): Promise<FileOnDisk | Skip> {
  if (isDocument(name)) return "documents";
  try {
    const checked = await planning.workspace.resolve(name, "read");
    const bytes = readIfSmall(checked) ?? (await readUpTo(checked, mostBytes));
    if (bytes === undefined) return "too large to edit";
    const decoded = decodeText(bytes, { fallback: edit.encoding ?? planning.defaultEncoding });
    return decoded === undefined ? "binary" : { checked, path: name, text: decoded.text };
  } catch (error) {
    if (error instanceof BatonError && error.code !== "INVALID_ARGUMENT") return "unreadable";
    throw error;
  }
}

/** Finds the files that an edit by glob would change. It reads past the draft, which would keep them all in memory. */
export async function survey(edit: GlobEdit, folder: CheckedPath, planning: Planning): Promise<Survey> {
  const { workspace, search, slow, call } = planning;
  const { files, notes } = await search.files({ workspace, path: folder, glob: edit.glob, signal: call.signal });
  const matching: CheckedPath[] = [];
  const skipped = new Map<Skip, string[]>();

  const searchGroup = async (names: readonly string[], mostBytes: number): Promise<void> => {
    await pace(call.signal);
    const reads = await Promise.all(names.map((name) => textOnDisk(name, mostBytes, edit, planning)));
    const texts = reads.filter((read) => typeof read === "object");
    const hits =
      edit.op === "regex"
        ? await slow.filterByPattern(edit, texts)
        : texts.filter(({ path, text }) => locateAll(new EditedText(path, text), edit.old_str).length > 0);
    if (matching.push(...hits.map(({ checked }) => checked)) > LIMITS.transactionFiles) {
      const message = `It matches in more than ${count(LIMITS.transactionFiles, "file")}.`;
      throw new BatonError("TOO_LARGE", message, "Narrow the glob, and change the rest in another call.");
    }
    for (const [index, name] of names.entries()) {
      const read = reads[index];
      if (typeof read !== "string") continue;
      if (read === "too large to edit" && mostBytes === SMALL_BYTES) await searchGroup([name], LIMITS.editableBytes);
      else if (skipped.get(read)?.push(name) === undefined) skipped.set(read, [name]);
    }
  };
  for (let first = 0; first < files.length; first += GROUP_FILES) {
    await searchGroup(files.slice(first, first + GROUP_FILES), SMALL_BYTES);
  }

  const skips = [...skipped].map(
    ([why, names]) => `Skipped ${count(names.length, "file")} (${why}): ${listSome(names.map(showName), 3)}.`,
  );
  return { matching, searched: files.length - [...skipped.values()].flat().length, notes: [...notes, ...skips] };
}
