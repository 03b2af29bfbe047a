import { largestPassing } from "../../base/text/bisect.js";
import type { Declaration, TextSpan } from "./declaration.js";

/** Turns offsets into line numbers, for LF, CRLF and CR alike. */
export class LineIndex {
  readonly #starts = [0];

  constructor(text: string) {
    for (const { index, 0: ending } of text.matchAll(/\r\n?|\n/g)) this.#starts.push(index + ending.length);
  }

  lineAt(offset: number): number {
    return 1 + largestPassing(this.#starts.length - 1, (index) => (this.#starts[index] ?? 0) <= offset);
  }

  positionAt(offset: number): { line: number; column: number } {
    const line = this.lineAt(offset);
    return { line, column: offset - (this.#starts[line - 1] ?? 0) + 1 };
  }

  span(start: number, end: number): TextSpan {
    return { start, end, startLine: this.lineAt(start), endLine: this.lineAt(Math.max(start, end - 1)) };
  }

  /** The spans of a declaration, given where it, its decorators and its doc comment start. */
  spans(
    start: number,
    end: number,
    decoratedStart = start,
    documentedStart = decoratedStart,
  ): TextSpan & Pick<Declaration, "decorated" | "documented"> {
    const own = this.span(start, end);
    const decorated = decoratedStart === start ? own : this.span(decoratedStart, end);
    const documented = documentedStart === decoratedStart ? decorated : this.span(documentedStart, end);
    return { ...own, decorated, documented };
  }
}
