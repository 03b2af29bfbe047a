// Text under the name of a binary format makes a file that its program cannot open.
import { BatonError } from "../../base/errors.js";
import { isBinary, SNIFF_BYTES } from "../../base/text/detect-encoding.js";
import { showName } from "../../base/wording.js";
import { isDocument, isNotebook } from "../documents/documents.js";
import { isMedia } from "../search/tree/folders.js";
import type { CheckedPath } from "../workspace/checked-path.js";
import type { EditContext } from "./edits.js";

/** A PDF can be written as text, and Office opens RTF, HTML and XML under the names of its old formats. */
const opensAsText = (name: string, text: string): boolean =>
  /\.pdf$/i.test(name) ? text.startsWith("%PDF-") : /\.(doc|xls)$/i.test(name) && /^\s*(<|\{\\rtf)/.test(text);

const holdsText = (name: string): string =>
  `${showName(name)} holds plain text, not the format that its name suggests.`;

/** Refuses text as the content of a new document, and warns of it in a new image, archive or the like. */
export function checkNewText({ relative, realRelative }: CheckedPath, text: string, { report }: EditContext): void {
  if (isMedia(realRelative) && text !== "") report.note(`${holdsText(relative)} For bytes, set encoding to "base64".`);
  if (isNotebook(realRelative) && !/^\s*\{/.test(text)) report.note(`${holdsText(relative)} A notebook is JSON.`);
  if (!isDocument(realRelative)) return;
  if (text === "" || opensAsText(realRelative, text)) return report.note(holdsText(relative));
  const ending = /\.(xl\w+|ods)$/i.test(realRelative) ? ".csv" : ".md";
  throw new BatonError(
    "NOT_TEXT",
    `Text written to ${showName(relative)} would make a broken document: it is not converted.`,
    `Write the text to ${showName(relative.replace(/\.\w+$/, ending))} instead, or send a real document's bytes with write_file and encoding "base64".`,
  );
}

/** Warns when a move or a copy has given a text file a document's name. */
export async function checkRenamedText(
  from: CheckedPath,
  to: CheckedPath,
  { draft, report }: EditContext,
): Promise<void> {
  if (isDocument(from.realRelative) || !isDocument(to.realRelative)) return;
  if ((await draft.stat(to, { followLink: false }))?.kind !== "file") return;
  if (!isBinary(await draft.peek(to, SNIFF_BYTES)))
    report.note(`${holdsText(to.relative)} A new name converts nothing.`);
}
