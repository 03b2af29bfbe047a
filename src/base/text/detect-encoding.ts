import { isUtf8 } from "node:buffer";
import { asBuffer, decodeBytes, requireEncoding } from "./codecs.js";
import { guessEncoding } from "./guess-encoding.js";

export interface Encoding {
  /** In lower case, such as `utf-8`, `utf-16le` or `windows-1252`. */
  readonly name: string;
  /** Whether the file starts with a byte order mark. */
  readonly bom: boolean;
}

export interface DetectedEncoding extends Encoding {
  /**
   * `certain` is a BOM or well-formed Unicode, and `default` is DEFAULT_ENCODING. `guessed` is good enough to edit by.
   * `unsure`, a weak guess or damaged UTF-8, is good enough only to read by.
   */
  readonly basis: "certain" | "requested" | "default" | "guessed" | "unsure";
}

export interface DetectOptions {
  /** The caller's `encoding` argument. It beats everything but a BOM. An unknown name is INVALID_ARGUMENT. */
  readonly requested?: string | undefined;
  /** DEFAULT_ENCODING, for files that are not Unicode. */
  readonly fallback?: string | undefined;
  /** The bytes are only the start of the file, so they may end in the middle of a character. */
  readonly partial?: boolean | undefined;
}

export const UTF8: Encoding = { name: "utf-8", bom: false };

export const isGuess = ({ basis }: DetectedEncoding): boolean => basis === "guessed" || basis === "unsure";

/** How much of a file's start decides whether it is binary. */
export const SNIFF_BYTES = 8_192;

/** UTF-32LE comes before UTF-16LE, whose mark it starts with. */
const BOMS = new Map([
  ["utf-8", Buffer.of(0xef, 0xbb, 0xbf)],
  ["utf-32le", Buffer.of(0xff, 0xfe, 0, 0)],
  ["utf-32be", Buffer.of(0, 0, 0xfe, 0xff)],
  ["utf-16le", Buffer.of(0xff, 0xfe)],
  ["utf-16be", Buffer.of(0xfe, 0xff)],
]);

/** The bytes that come before the text: the BOM, or none. */
export function bomOf(encoding: Encoding): Buffer {
  return (encoding.bom ? BOMS.get(encoding.name) : undefined) ?? Buffer.alloc(0);
}

function encodingByBom(bytes: Buffer): string | undefined {
  for (const [name, mark] of BOMS) if (mark.every((byte, index) => bytes[index] === byte)) return name;
  return undefined;
}

const CONTROLS = /[\0-\x06\x0e-\x19\x1c-\x1f]/g;

/** UTF-16 with no BOM shows in its spaces, line breaks and Latin letters, whose other byte is zero. */
function utf16WithoutBom(head: Buffer): string | undefined {
  return ["utf-16le", "utf-16be"].find((name) => {
    const text = decodeBytes(head.subarray(0, head.length & ~1), name);
    if (text.search(CONTROLS) !== -1 || /[\ue000-\uf8ff\ufffe\uffff]/.test(text)) return false;
    const ascii = text.replaceAll(/[^\t-~]/g, "").length;
    if (ascii >= 2 && ascii * 2 >= text.length) return true;
    return (
      text.includes("\n") && ascii * 50 >= text.length && !/[^\p{L}\p{M}\p{N}\p{P}\p{S}\s]/u.test(text.slice(0, -1))
    );
  });
}

function hasBinarySigns(head: Buffer): boolean {
  if (head.includes(0) || head.toString("latin1", 0, 5) === "%PDF-") return true;
  const controls = head.toString("latin1").match(CONTROLS)?.length ?? 0;
  return controls > 0 && controls * (isUtf8(head) ? 3 : 20) > head.length;
}

/** Whether a file is binary. Its first SNIFF_BYTES are enough. */
export function isBinary(bytes: Uint8Array): boolean {
  const head = asBuffer(bytes).subarray(0, SNIFF_BYTES);
  return encodingByBom(head) === undefined && hasBinarySigns(head) && utf16WithoutBom(head) === undefined;
}

function withoutCutCharacter(bytes: Buffer): Buffer {
  for (let back = 1; back <= 3; back++) {
    const byte = bytes[bytes.length - back] ?? 0;
    if (byte >= 0xc0) return bytes.subarray(0, -back);
    if (byte < 0x80) break;
  }
  return bytes;
}

/** Legacy text forms a valid UTF-8 sequence only by chance, so as many valid ones as invalid mean damaged UTF-8. */
function isDamagedUtf8(bytes: Buffer): boolean {
  const unusual = /[^\0-\x7f]/g;
  const text = bytes.toString("utf8");
  let balance = 0;
  for (let seen = 0, found = unusual.exec(text); found && seen < 10_000; seen++, found = unusual.exec(text)) {
    balance += found[0] === "\ufffd" ? -1 : 1;
  }
  return balance >= 0;
}

/** The encoding of a file, from all of its bytes or from the first ones. Undefined means that it is binary. */
export function detectEncoding(content: Uint8Array, options: DetectOptions = {}): DetectedEncoding | undefined {
  const bytes = asBuffer(content);
  const requested = options.requested === undefined ? undefined : requireEncoding(options.requested);
  const marked = encodingByBom(bytes);
  if (marked !== undefined) return { name: marked, bom: true, basis: "certain" };
  if (requested !== undefined && /^utf-(16|32)/.test(requested))
    return { name: requested, bom: false, basis: "requested" };

  const head = bytes.subarray(0, SNIFF_BYTES);
  if (hasBinarySigns(head)) {
    const name = utf16WithoutBom(head);
    return name === undefined ? undefined : { name, bom: false, basis: "certain" };
  }
  if (requested !== undefined) return { name: requested, bom: false, basis: "requested" };
  if (isUtf8(options.partial ? withoutCutCharacter(bytes) : bytes)) return { ...UTF8, basis: "certain" };
  if (isDamagedUtf8(bytes)) return { ...UTF8, basis: "unsure" };
  if (options.fallback !== undefined) return { name: requireEncoding(options.fallback), bom: false, basis: "default" };
  const { name, confident } = guessEncoding(bytes);
  return { name, bom: false, basis: confident ? "guessed" : "unsure" };
}
