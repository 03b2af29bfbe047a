import { BatonError } from "../../base/errors.js";

export type DocumentFormat = "docx" | "pdf" | "xlsx" | "pptx";

export interface ConvertedDocument {
  readonly format: DocumentFormat | "ipynb";
  /** Markdown with LF line endings. A PDF has a heading `# Page 3` for each page, a workbook `# Sheet: Name`. */
  readonly text: string;
  /** Sentences for the caller on what the text leaves out or shows differently. */
  readonly notes: readonly string[];
}

const READABLE: Readonly<Record<DocumentFormat, readonly string[]>> = {
  docx: ["docx", "dotx", "docm", "dotm"],
  pdf: ["pdf"],
  xlsx: ["xlsx", "xlsm", "xltx", "xltm"],
  pptx: ["pptx", "pptm", "ppsx", "ppsm", "potx", "potm"],
};

/** Documents that are not read: what each is, and the format to save it in. */
const UNREADABLE = new Map<string, readonly [string, string]>([
  ["doc", ["the binary format of Word 97-2003", ".docx"]],
  ["xls", ["the binary format of Excel 97-2003", ".xlsx"]],
  ["xlsb", ["Excel's binary workbook format", ".xlsx"]],
  ["ppt", ["the binary format of PowerPoint 97-2003", ".pptx"]],
  ["odt", ["the OpenDocument text format", ".docx"]],
  ["ods", ["the OpenDocument spreadsheet format", ".xlsx"]],
  ["odp", ["the OpenDocument presentation format", ".pptx"]],
]);

export const DOCUMENT_GLOB = `*.{${[...Object.values(READABLE).flat(), ...UNREADABLE.keys()].join()}}`;

const extensionOf = (path: string): string => /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "";

export function formatOf(path: string): DocumentFormat | undefined {
  const extension = extensionOf(path);
  return (Object.keys(READABLE) as DocumentFormat[]).find((format) => READABLE[format].includes(extension));
}

/** Whether the name is a document's, also in a format such as .doc that is only refused by name. */
export function isDocument(path: string): boolean {
  return formatOf(path) !== undefined || UNREADABLE.has(extensionOf(path));
}

/** A Jupyter notebook is JSON and is edited as text, so it is no document. It is converted only on request. */
export const isNotebook = (path: string): boolean => extensionOf(path) === "ipynb";

export const SPLIT_IT = "Split it into smaller files, or export the part that you need as text.";

/** A refusal whose cause continues a sentence that starts with the file's name. */
export function unreadable(cause: string, suggestion: string): BatonError {
  return new BatonError("NOT_TEXT", cause, suggestion);
}

export function damaged(detail: string): BatonError {
  return unreadable(
    `is damaged: ${detail}.`,
    "Get a new copy, or open it in the program that made it and save it again.",
  );
}

export function encrypted(): BatonError {
  return unreadable("is encrypted with a password.", "Ask its owner for a copy without the password.");
}

export function unsupported(path: string): BatonError {
  const [format, better] = UNREADABLE.get(extensionOf(path)) ?? ["a format", ".docx, .xlsx, .pptx or PDF"];
  return unreadable(`is in ${format}, which cannot be read as text here.`, `Save it as ${better} and read that.`);
}
