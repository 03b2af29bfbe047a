import { createRequire } from "node:module";
import { cutToLength } from "../budget.js";
import { invalid } from "../errors.js";

type Iconv = typeof import("iconv-lite");
let loaded: Iconv | undefined;

/** Loaded on first use, since most workspaces hold only UTF-8. `require` keeps the callers synchronous. */
const iconv = (): Iconv => (loaded ??= createRequire(import.meta.url)("iconv-lite") as Iconv);

const USUAL_NAMES: Readonly<Record<string, string>> = {
  utf8: "utf-8",
  utf8bom: "utf-8",
  utf8sig: "utf-8",
  utf16: "utf-16le",
  ucs2: "utf-16le",
  utf16le: "utf-16le",
  utf16be: "utf-16be",
  utf32: "utf-32le",
  utf32le: "utf-32le",
  utf32be: "utf-32be",
  cp1252: "windows-1252",
  windows1252: "windows-1252",
  sjis: "shift_jis",
  shiftjis: "shift_jis",
};

/** iconv-lite knows these too, but they are transfer encodings or stateful, so an edit could change the bytes around it. */
const NOT_FOR_FILES = /^(base64|hex|utf7|utf7imap|unicode11utf7|cesu8|_.*)$/;

/** The usual name of an encoding, in lower case, or undefined when there is no such encoding. */
export function encodingNamed(label: string): string | undefined {
  const name = label.trim().toLowerCase();
  const plain = name.replaceAll(/[^a-z0-9]/g, "");
  if (Object.hasOwn(USUAL_NAMES, plain)) return USUAL_NAMES[plain];
  if (NOT_FOR_FILES.test(plain) || plain in Object.prototype) return undefined;
  return iconv().encodingExists(name) ? name : undefined;
}

export function requireEncoding(label: string): string {
  const name = encodingNamed(label);
  if (name !== undefined) return name;
  throw invalid(
    `There is no encoding named ${JSON.stringify(cutToLength(label, 40))}.`,
    "Use a name such as utf-8, utf-16le, windows-1252, shift_jis, gbk or big5.",
  );
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** Any stretch of a file as text. A BOM is not removed, and bytes that mean nothing become U+FFFD. */
export function decodeBytes(bytes: Uint8Array, name: string): string {
  if (name === "utf-8") return asBuffer(bytes).toString("utf8");
  if (name === "utf-16le") return asBuffer(bytes).toString("utf16le");
  return iconv().decode(asBuffer(bytes), name, { stripBOM: false });
}

/** Adds no BOM and checks nothing: a character that does not fit becomes `?`. To write a file, use `encodeText`. */
export function encodeLoosely(text: string, name: string): Buffer {
  if (name === "utf-8") return Buffer.from(text, "utf8");
  if (name === "utf-16le") return Buffer.from(text, "utf16le");
  return iconv().encode(text, name, { addBOM: false });
}
