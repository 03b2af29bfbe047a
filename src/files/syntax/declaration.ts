/** A stretch of a text. Offsets are string indexes, `end` exclusive. Lines count from 1, `endLine` inclusive. */
export interface TextSpan {
  readonly start: number;
  readonly end: number;
  readonly startLine: number;
  readonly endLine: number;
}

/** A class, function, key, heading or the like. Its own span leaves out its doc comment and decorators. */
export interface Declaration extends TextSpan {
  readonly name: string;
  /** A plain word: `class`, `method`, `function`, `field`, `heading`, `key` and so on. */
  readonly kind: string;
  /** The declaration without its body, on one line of bounded length. */
  readonly signature: string;
  /** The span with the decorators, annotations or attributes that stand before it. */
  readonly decorated: TextSpan;
  /** The span with its decorators and its doc comment. */
  readonly documented: TextSpan;
  /** What else the span declares, such as `b` in `int a, b;`. */
  readonly alsoDeclared?: readonly string[];
  readonly children: readonly Declaration[];
}

export interface Outline {
  /** As people write it: `TypeScript`, `C#`, `Markdown`. */
  readonly language: string;
  /** Whether declarations may be missing, or their ranges wrong. */
  readonly approximate: boolean;
  /** Why it is approximate, or what it leaves out, as a sentence to show to the caller. */
  readonly note?: string;
  readonly declarations: readonly Declaration[];
}

export interface FoundSymbol extends Omit<Declaration, "children"> {
  /** With the names of everything around it: `Shop.Cart.total`. */
  readonly qualifiedName: string;
  /** Whether the range is a guess. `note` then says why. */
  readonly approximate: boolean;
  readonly note?: string;
}

/** A Markdown heading and all under it, up to the next heading of its level or above. It ends after a line break. */
export interface MarkdownSection extends TextSpan {
  readonly title: string;
  readonly level: number;
  /** The offset after the heading and its line break. The body is from here to `end`. */
  readonly bodyStart: number;
}

export interface SyntaxFault {
  readonly language: string;
  readonly line: number;
  readonly column: number;
  /** A phrase such as `missing "}"`. */
  readonly message: string;
}

const SIGNATURE_CHARACTERS = 200;

/** Source text as one short line. */
export function compactSource(source: string, most = SIGNATURE_CHARACTERS): string {
  const line = source
    .slice(0, most * 10)
    .replaceAll(/\s+/g, " ")
    .replaceAll("( ", "(")
    .replaceAll(/,? \)/g, ")")
    .trim();
  return line.length > most ? `${line.slice(0, most).toWellFormed()}…` : line;
}

/** One line for each declaration, indented by depth: `  12-30 total(): number`. */
export function outlineLines(declarations: readonly Declaration[], indent = ""): string[] {
  return declarations.flatMap(({ decorated: { startLine, endLine }, signature, children }) => [
    `${indent}${startLine === endLine ? startLine : `${startLine}-${endLine}`} ${signature}`,
    ...outlineLines(children, `${indent}  `),
  ]);
}

/** What a reader of one kind of language finds in a text. */
export interface ParseResult {
  readonly declarations: readonly Declaration[];
  readonly fault?: ParseFault | undefined;
}

export interface ParseFault {
  readonly offset: number;
  readonly message: string;
}
