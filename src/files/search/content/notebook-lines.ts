// A notebook is JSON, so its code stands in strings, with quotes and backslashes escaped.
import { StringDecoder } from "node:string_decoder";

const BASE64_OUTPUT = /("(?:image\/(?!svg)[\w.+-]+|application\/pdf)": *")[^"]*/g;
const KEY = /^\s*"[^"\\]*":/;
const LIST_ITEM = /^\s*"(.*)",?\r?$/s;
const ESCAPE = /\\(?:u[\da-f]{4}|.)/gi;

/** Line breaks stay escaped, which keeps the line numbers. */
function unescape(escape: string): string {
  const character = /^\\(?:["\\/t]|u....)$/.test(escape) ? (JSON.parse(`"${escape}"`) as string) : escape;
  return /[\0\r\n]/.test(character) ? escape : character;
}

function asWritten(line: string): string {
  const item = KEY.test(line) ? undefined : LIST_ITEM.exec(line)?.[1];
  if (item === undefined) return line.replaceAll(BASE64_OUTPUT, "$1…").replaceAll(ESCAPE, unescape);
  return item.replaceAll(ESCAPE, (escape, offset: number) =>
    escape === "\\n" && offset === item.length - 2 ? "" : unescape(escape),
  );
}

/** The lines of a notebook's JSON with their text as its author typed it, and without the base64 of images. */
export async function* notebookLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const decoder = new StringDecoder();
  for await (const chunk of chunks) yield Buffer.from(decoder.write(chunk).split("\n").map(asWritten).join("\n"));
}
