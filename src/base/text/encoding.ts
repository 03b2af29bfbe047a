import { isUtf8 } from "node:buffer";
import { BatonError } from "../errors.js";
import { count, listSome, showName } from "../wording.js";
import { commonPrefixLength } from "./bisect.js";
import { describeCharacter } from "./characters.js";
import { decodeBytes, encodeLoosely } from "./codecs.js";
import { bomOf, type DetectedEncoding, detectEncoding, type DetectOptions, type Encoding } from "./detect-encoding.js";
import { lineAt } from "./lines.js";

export interface DecodedText {
  /** Without the BOM, and with the file's own line ends. */
  readonly text: string;
  readonly encoding: DetectedEncoding;
}

/** A file as text to show or search, or undefined when it is binary. Bytes that mean nothing become U+FFFD. */
export function decodeText(bytes: Uint8Array, options: DetectOptions = {}): DecodedText | undefined {
  const encoding = detectEncoding(bytes, options);
  return encoding && { text: decodeBytes(bytes.subarray(bomOf(encoding).length), encoding.name), encoding };
}

export function notText(path: string): BatonError {
  return new BatonError(
    "NOT_TEXT",
    `${showName(path)} is a binary file, so it cannot be changed as text.`,
    'To replace all of it, use write_file with encoding "base64", or delete it first.',
  );
}

export function unknownEncoding(path: string): BatonError {
  return new BatonError(
    "ENCODING",
    `${showName(path)} is not valid UTF-8 or UTF-16, and its encoding cannot be told from its content.`,
    "Name it in `encoding`, such as windows-1252, shift_jis, gbk or big5.",
  );
}

function roundTrips(bytes: Uint8Array, { text, encoding }: DecodedText): boolean {
  if (encoding.name === "utf-8") return (encoding.basis === "certain" && !encoding.bom) || isUtf8(bytes);
  return text.isWellFormed() && encodeLoosely(text, encoding.name).equals(bytes.subarray(bomOf(encoding).length));
}

/** A file as text that `encodeText` turns back into the very same bytes. Otherwise NOT_TEXT or ENCODING. */
export function decodeForEditing(bytes: Uint8Array, path: string, options: DetectOptions = {}): DecodedText {
  const decoded = decodeText(bytes, options);
  if (decoded === undefined) throw notText(path);
  const { name, basis } = decoded.encoding;
  if (basis === "unsure" && name !== "utf-8") throw unknownEncoding(path);
  if (roundTrips(bytes, decoded)) return decoded;
  const fault = decoded.text.indexOf("\ufffd");
  const where = fault === -1 ? "" : `, first on line ${lineAt(decoded.text, fault)}`;
  throw new BatonError(
    "ENCODING",
    `${showName(path)} has bytes that would not survive being read and written as ${name}${where}.`,
    'Name its true encoding in `encoding`. For an edit in plain ASCII, encoding "latin1" keeps every other byte.',
  );
}

/** The bytes of a text, with the BOM if the encoding has one. ENCODING when a character does not fit. */
export function encodeText(text: string, encoding: Encoding, path: string): Buffer {
  const bytes = encodeLoosely(text, encoding.name);
  const isUnicode = encoding.name.startsWith("utf-");
  const readBack = isUnicode ? text.toWellFormed() : decodeBytes(bytes, encoding.name);
  // iconv-lite writes U+FFFD as one of a code page's unused bytes, which reads back as U+FFFD.
  const unused = isUnicode ? -1 : text.indexOf("\ufffd");
  if (readBack === text && unused === -1) return encoding.bom ? Buffer.concat([bomOf(encoding), bytes]) : bytes;

  const offset = readBack === text ? unused : commonPrefixLength(text, readBack);
  const character = `${describeCharacter(text, offset)} on line ${lineAt(text, offset)}`;
  if (isUnicode) {
    throw new BatonError(
      "ENCODING",
      `The new text of ${showName(path)} has half of a character: ${character}.`,
      "Send whole characters.",
    );
  }
  throw new BatonError(
    "ENCODING",
    `${showName(path)} is in ${encoding.name}, which cannot hold ${character}.`,
    'Leave that character out, or convert the file: write all of it with write_file and encoding "utf-8".',
  );
}

/** How to overrule a guess, in words that hold in the reply of a tool with no `encoding` argument too. */
export function adviceOnGuess({ name }: Encoding): string {
  // DEFAULT_ENCODING does not apply to damaged UTF-8.
  const setting = name === "utf-8" ? "" : ", or ask the owner to set DEFAULT_ENCODING";
  return `If it reads wrongly, name the true one in read_file's encoding${setting}.`;
}

/** For a search of many files, in which a wrong guess hides matches. It takes the guessed encodings by path. */
export function notesOnGuesses(guesses: ReadonlyMap<string, string>): string[] {
  if (guesses.size === 0) return [];
  const files = listSome([...guesses].map(([path, name]) => `${showName(path)} (${name})`).sort());
  return [
    `The encoding of ${count(guesses.size, "file")} was guessed, and a wrong guess hides matches: ${files}. Read such a file with its true encoding, or ask the owner to set DEFAULT_ENCODING.`,
  ];
}

/** Such as `utf-8` or `utf-16le with BOM`. */
export function describeEncoding({ name, bom }: Encoding): string {
  return bom ? `${name} with BOM` : name;
}
