import { pathToFileURL } from "node:url";
import type { Position, Range } from "vscode-languageserver-protocol";
import { cutToLength } from "../../../base/budget.js";
import { BatonError, invalid } from "../../../base/errors.js";
import { fingerprintOf } from "../../../base/fingerprint.js";
import { LIMITS } from "../../../base/limits.js";
import { byPath } from "../../../base/paths.js";
import { largestPassing } from "../../../base/text/bisect.js";
import { decodeText } from "../../../base/text/encoding.js";
import { formatBytes, showName } from "../../../base/wording.js";
import { openFile } from "../../../files/workspace/open-file.js";
import type { ServerParts } from "../parts.js";

const PROTOCOL_LINE_BREAK = /\r\n|[\n\r]/g;
const SHOWN_LINE_CHARACTERS = 200;

/** A position as callers count it: from 1, in the lines of `read_file`, and in whole characters. */
export interface CodePosition {
  readonly path: string;
  readonly line: number;
  readonly column: number;
}

export function byPosition(a: CodePosition, b: CodePosition): number {
  return byPath(a, b) || a.line - b.line || a.column - b.column;
}

export interface StoredSource {
  readonly path: string;
  readonly uri: string;
  readonly bytes: Buffer;
  readonly fingerprint: string;
  /** Whether it is UTF-8 with no BOM, which every server reads from the disk as Baton does. */
  readonly isPlain: boolean;
}

/** The text of a file, and the translation between a server's positions, offsets and a caller's lines. */
export class SourceFile {
  readonly path: string;
  readonly uri: string;
  private readonly serverLines: number[];
  private readonly callerLines: number[];

  constructor(
    readonly stored: StoredSource,
    readonly text: string,
    private readonly lineBreak = PROTOCOL_LINE_BREAK,
  ) {
    this.path = stored.path;
    this.uri = stored.uri;
    this.serverLines = lineStarts(text, lineBreak);
    this.callerLines = lineStarts(text, /\n/g);
  }

  withText(text: string): SourceFile {
    return new SourceFile(this.stored, text, this.lineBreak);
  }

  /** As the protocol asks, a character past the end of its line means that end. */
  offsetAt({ line, character }: Position): number {
    const start = this.serverLines[line];
    const next = this.serverLines[line + 1];
    if (start === undefined) return this.text.length;
    const end = next === undefined ? this.text.length : next - (this.text.endsWith("\r\n", next) ? 2 : 1);
    return Math.min(start + character, end);
  }

  positionAt(offset: number): Position {
    const line = indexOfLine(this.serverLines, offset);
    return { line, character: offset - (this.serverLines[line] ?? 0) };
  }

  slice({ start, end }: Range): string {
    return this.text.slice(this.offsetAt(start), this.offsetAt(end));
  }

  toCaller(position: Position): CodePosition {
    const offset = this.offsetAt(position);
    const index = indexOfLine(this.callerLines, offset);
    const before = this.text.slice(this.callerLines[index], offset);
    const pairs = before.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0;
    return { path: this.path, line: index + 1, column: before.length - pairs + 1 };
  }

  /** The offsets of a caller's line, without its ending. */
  lineSpan(line: number): { start: number; end: number } {
    const start = this.callerLines[line - 1];
    if (start === undefined) {
      const message = `${showName(this.path)} has no line ${line}.`;
      throw invalid(message, "Read the file again for its present line numbers.");
    }
    return { start, end: start + this.text.slice(start, this.callerLines[line]).replace(/\r?\n$/, "").length };
  }

  /** A caller's line, short enough for a list. */
  excerpt(line: number): string {
    const { start, end } = this.lineSpan(line);
    return cutToLength(this.text.slice(start, end).trim(), SHOWN_LINE_CHARACTERS);
  }
}

function lineStarts(text: string, lineBreak: RegExp): number[] {
  const starts = [0];
  for (const match of text.matchAll(lineBreak)) starts.push(match.index + match[0].length);
  return starts;
}

function indexOfLine(starts: readonly number[], offset: number): number {
  return largestPassing(starts.length - 1, (line) => (starts[line] ?? 0) <= offset);
}

export async function readSource(
  { workspace, settings }: ServerParts,
  name: string,
  { lineBreak }: { readonly lineBreak?: RegExp },
): Promise<SourceFile> {
  const path = await workspace.resolve(name, "read");
  const { handle, stats } = await openFile(path);
  try {
    if (stats.size > LIMITS.editableBytes) {
      const message = `${showName(name)} is larger than ${formatBytes(LIMITS.editableBytes)}.`;
      throw new BatonError("TOO_LARGE", message, "Use search_files and read_file for it.");
    }
    const bytes = await handle.readFile();
    const decoded = decodeText(bytes, { fallback: settings.defaultEncoding });
    if (decoded === undefined) throw new BatonError("NOT_TEXT", `${showName(name)} is binary.`, "Name a source file.");
    const isPlain = decoded.encoding.name === "utf-8" && !decoded.encoding.bom;
    const uri = pathToFileURL(path.real).href;
    return new SourceFile(
      { path: path.realRelative, uri, bytes, fingerprint: fingerprintOf(stats), isPlain },
      decoded.text,
      lineBreak,
    );
  } finally {
    await handle.close();
  }
}
