import { BatonError } from "../../../base/errors.js";
import { explainSystemError } from "../../../base/system-errors.js";
import { showName } from "../../../base/wording.js";
import type { Ripgrep } from "./ripgrep.js";

export interface StreamedText {
  readonly path: string;
  readonly chunks: AsyncIterable<Buffer> | Iterable<Buffer>;
}

export interface FoundLine {
  readonly path: string;
  readonly line: number;
  /** Without the line end. Of a very long line, only the start. */
  readonly bytes: Buffer;
  /** The offset in the line of the first hit. Absent for a line of context. */
  readonly hit?: number;
}

export interface TextSearch {
  readonly texts: Iterable<StreamedText>;
  readonly args: readonly string[];
  readonly signal: AbortSignal;
  /** Gets the lines in order. Returning false ends the search. */
  readonly onLine: (line: FoundLine) => boolean | void;
}

const [LINE_FEED, CARRIAGE_RETURN] = [0x0a, 0x0d];
const KEPT_OF_A_LINE = 16 * 1024 * 1024;
const FROM_INPUT = ["--text", "--encoding=none", "--line-number", "--column", "--no-context-separator", "-"];
const LINE_HEAD = /^(\d+)(?:-|:(\d+):)/;

function countLineFeeds(chunk: Buffer): number {
  let found = 0;
  for (let at = chunk.indexOf(LINE_FEED); at !== -1; at = chunk.indexOf(LINE_FEED, at + 1)) found++;
  return found;
}

function lineSplitter(onLine: (line: Buffer) => boolean | void): (chunk: Buffer) => boolean {
  let pieces: Buffer[] = [];
  let held = 0;
  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      const last = chunk.subarray(start, end);
      const line = held === 0 ? last : Buffer.concat(held < KEPT_OF_A_LINE ? [...pieces, last] : pieces);
      [pieces, held, start] = [[], 0, end + 1];
      if (onLine(line.at(-1) === CARRIAGE_RETURN ? line.subarray(0, -1) : line) === false) return false;
    }
    if (held < KEPT_OF_A_LINE) pieces.push(chunk.subarray(start));
    held += chunk.length - start;
    return true;
  };
}

/**
 * Searches texts that Baton itself has opened and decoded, by sending them through one ripgrep, one after the other.
 * So the lines come in order, a caller's regular expression never runs in the server, and ripgrep opens no file.
 * @returns The error of each text that could not be read, by path.
 */
export async function matchTexts(ripgrep: Ripgrep, search: TextSearch): Promise<Map<string, BatonError>> {
  const { texts, args, signal, onLine } = search;
  const failures = new Map<string, BatonError>();
  const starts: { path: string; linesBefore: number }[] = [];

  async function* joined(): AsyncGenerator<Buffer> {
    let lines = 0;
    for (const { path, chunks } of texts) {
      starts.push({ path, linesBefore: lines });
      let isLineOpen = false;
      try {
        for await (const chunk of chunks) {
          lines += countLineFeeds(chunk);
          if (chunk.length > 0) isLineOpen = chunk.at(-1) !== LINE_FEED;
          yield chunk;
        }
      } catch (thrown) {
        const error = explainSystemError(thrown, `read ${showName(path)}`);
        if (signal.aborted || !(error instanceof BatonError)) throw error;
        failures.set(path, error);
      }
      if (!isLineOpen) continue;
      lines++;
      yield Buffer.of(LINE_FEED);
    }
  }

  let current = 0;
  const onOutput = lineSplitter((output) => {
    const [head = "", number, column] = LINE_HEAD.exec(output.toString("latin1", 0, 40)) ?? [];
    while ((starts[current + 1]?.linesBefore ?? Infinity) < Number(number)) current++;
    const { path = "", linesBefore = 0 } = starts[current] ?? {};
    const hit = column === undefined ? undefined : Number(column) - 1;
    return onLine({ path, line: Number(number) - linesBefore, bytes: output.subarray(head.length), hit });
  });
  await ripgrep.run({ args: [...args, ...FROM_INPUT], input: joined(), signal, onOutput });
  return failures;
}
