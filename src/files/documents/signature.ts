import type { BatonError } from "../../base/errors.js";
import { type DocumentFormat, encrypted, unreadable } from "./formats.js";

const COMPOUND_FILE = Buffer.from("d0cf11e0a1b11ae1", "hex");
const ENCRYPTED_STREAM = Buffer.from("EncryptedPackage", "utf16le");

const DISGUISES: readonly (readonly [RegExp, string, string])[] = [
  [/^$/, "is empty: it has 0 bytes", "Get a new copy."],
  [
    /^version https:\/\/git-lfs/,
    "is a Git LFS pointer, and the document itself was not fetched",
    "Run `git lfs pull` in the repository.",
  ],
  [/^%PDF-/, "is a PDF under another name", "Rename it to .pdf."],
  [
    /^PK/,
    "is a zip archive under another name, perhaps a Word, Excel or PowerPoint file",
    "Give it its real extension.",
  ],
  [/^\{\\rtf/, "is an RTF file under another name", "Open it in a word processor and save it as .docx."],
  [
    /^(?:\xef\xbb\xbf)?\s*</,
    "is HTML or XML under another name, such as a saved sign-in page",
    "Rename it to .html to read it.",
  ],
];

/** If the bytes are not of the format that the name promises, says what they are instead. */
export function mismatch(format: DocumentFormat, bytes: Buffer): BatonError | undefined {
  const head = bytes.toString("latin1", 0, 1024);
  if (format === "pdf" ? head.includes("%PDF-") : head.startsWith("PK")) return undefined;
  if (bytes.subarray(0, COMPOUND_FILE.length).equals(COMPOUND_FILE)) {
    // Office wraps an encrypted file of the new formats in the container of the old ones.
    if (bytes.includes(ENCRYPTED_STREAM)) return encrypted();
    return unreadable(
      "is in a binary format of Office 97-2003, under another name.",
      `Open it and save it as .${format}.`,
    );
  }
  const [, cause, suggestion] = DISGUISES.find(([pattern]) => pattern.test(head)) ?? [];
  if (cause && suggestion) return unreadable(`${cause}.`, suggestion);
  const expected = format === "pdf" ? "a PDF: it has no PDF header" : `a .${format} file: it is not a zip archive`;
  return unreadable(
    `is not ${expected}.`,
    "If it is plain text, rename it to .txt to read it. Otherwise get a new copy.",
  );
}
