import { withoutLineEnd } from "../../base/text/lines.js";

/** What may follow a declaration on its last line and still be read as part of it. */
export interface LineTail {
  /** A comma or semicolon with the space before it, or empty. */
  readonly separator: string;
  /** Such as `//` or `#`, if a comment follows. */
  readonly commentMark: string | undefined;
  /** Of the separator and the comment together. */
  readonly length: number;
}

const LINE_TAIL = /^([ \t]*[,;])?[ \t]*(?:(\/\/|#).*|(\/\*)(?:(?!\*\/).)*\*\/)?$/s;

/** Reads the rest of the line after a declaration. Undefined when that holds other code. */
export function lineTailOf(restOfLine: string): LineTail | undefined {
  const [whole, separator = "", lineMark, blockMark] = LINE_TAIL.exec(withoutLineEnd(restOfLine).trimEnd()) ?? [];
  return whole === undefined ? undefined : { separator, commentMark: lineMark ?? blockMark, length: whole.length };
}
