export interface Media {
  readonly mimeType: string;
  /** Such as `a PNG image`. */
  readonly description: string;
  /** Set for the formats that models can look at, when the header is sound. */
  readonly pixels?: { readonly width: number; readonly height: number };
}

type Measure = (bytes: Buffer) => readonly [width: number, height: number] | undefined;

const png: Measure = (bytes) => [bytes.readUInt32BE(16), bytes.readUInt32BE(20)];
const gif: Measure = (bytes) => [bytes.readUInt16LE(6), bytes.readUInt16LE(8)];

const jpeg: Measure = (bytes) => {
  for (let at = 2; bytes[at] === 0xff; at += bytes[at + 1] === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2)) {
    const marker = bytes.readUInt8(at + 1);
    const startsFrame = marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);
    if (startsFrame) return [bytes.readUInt16BE(at + 7), bytes.readUInt16BE(at + 5)];
  }
  return undefined;
};

const webp: Measure = (bytes) => {
  const form = bytes.toString("latin1", 12, 16);
  if (form === "VP8X") return [bytes.readUIntLE(24, 3) + 1, bytes.readUIntLE(27, 3) + 1];
  if (form === "VP8 ") return [bytes.readUInt16LE(26) & 0x3fff, bytes.readUInt16LE(28) & 0x3fff];
  const packed = bytes.readUInt32LE(21);
  return [(packed & 0x3fff) + 1, ((packed >> 14) & 0x3fff) + 1];
};

/** By their first bytes, read as Latin-1. A name can lie: `.ts` is also a video format. */
const FORMATS: readonly (readonly [signature: RegExp, mimeType: string, description: string, measure?: Measure])[] = [
  [/^\x89PNG\r\n\x1a\n/, "image/png", "a PNG image", png],
  [/^\xff\xd8\xff/, "image/jpeg", "a JPEG image", jpeg],
  [/^GIF8[79]a/, "image/gif", "a GIF image", gif],
  [/^RIFF.{4}WEBP/s, "image/webp", "a WebP image", webp],
  [/^BM.{4}\0{4}/s, "image/bmp", "a BMP image"],
  [/^(II\*\0|MM\0\*)/, "image/tiff", "a TIFF image"],
  [/^.{4}ftypavif/s, "image/avif", "an AVIF image"],
  [/^.{4}ftyp(hei[cx]|mif1)/s, "image/heic", "a HEIC image"],
  [/^.{4}ftyp/s, "video/mp4", "MP4 video or sound"],
  [/^RIFF.{4}WAVE/s, "audio/wav", "WAV sound"],
  [/^ID3/, "audio/mpeg", "MP3 sound"],
  [/^%PDF-/, "application/pdf", "a PDF document"],
  [/^PK[\x03\x05]/, "application/zip", "a zip archive"],
  [/^\xd0\xcf\x11\xe0/, "application/x-ole-storage", "an old or encrypted Office file"],
  [/^\x1f\x8b/, "application/gzip", "a gzip archive"],
  [/^SQLite format 3\0/, "application/vnd.sqlite3", "an SQLite database"],
  [/^\0asm/, "application/wasm", "a WebAssembly module"],
  [/^wOF[F2]/, "font/woff", "a web font"],
  [/^(\x7fELF|MZ|\xcf\xfa\xed\xfe|\xca\xfe\xba\xbe)/, "application/octet-stream", "a compiled program or library"],
];

export const UNKNOWN_MEDIA: Media = { mimeType: "application/octet-stream", description: "a binary file" };

/** What a binary file is, from as much of its start as is at hand. */
export function mediaOf(bytes: Buffer): Media {
  const head = bytes.toString("latin1", 0, 32);
  const format = FORMATS.find(([signature]) => signature.test(head));
  if (format === undefined) return UNKNOWN_MEDIA;
  const [, mimeType, description, measure] = format;
  try {
    const [width = 0, height = 0] = measure?.(bytes) ?? [];
    return { mimeType, description, pixels: width * height > 0 ? { width, height } : undefined };
  } catch {
    return { mimeType, description: `${description} whose header is damaged` };
  }
}
