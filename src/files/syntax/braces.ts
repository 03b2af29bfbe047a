// For languages with no grammar here: pair the braces, and guess an outline from the words before each pair.
import type { TextRange } from "../../base/text/lines.js";
import { applySplices } from "../../base/text/splices.js";
import { type Declaration, compactSource, type ParseFault } from "./declaration.js";
import { LineIndex } from "./line-index.js";

interface BraceBlock {
  /** Where the text that may hold the block's head begins: after the last `{`, `}` or `;`. */
  readonly from: number;
  readonly open: number;
  readonly children: Declaration[];
}

/** One kind of comment or string. */
interface LiteralRule {
  readonly opener: RegExp;
  /**
   * Finds what matters next within it: its `end`, a line break that `cuts` it short, a `nested` one of its kind, `code`
   * in brackets, or an escape. Absent where `opener` matches all of it.
   */
  readonly rest?: RegExp;
}

interface Literal extends TextRange {
  readonly isClosed: boolean;
}

const anyOf = (...sources: (string | false | undefined)[]): RegExp =>
  new RegExp(sources.filter(Boolean).join("|"), "g");

function string(quote: string, { after = "", code = "", isRaw = false } = {}): LiteralRule {
  const isLong = quote.length === 3;
  // With no escapes, a long string's own last quotes run into its end.
  const end = `(?<end>${quote}${isLong && isRaw ? "+" : ""})`;
  const rest = anyOf(code && `(?<code>${code})`, !isRaw && String.raw`\\\r?[^]`, end, !isLong && "(?<cuts>\n)");
  return { opener: new RegExp(`(?<=${after})${quote}`), rest };
}

const strings = (quotes: string[], options?: Parameters<typeof string>[1]): LiteralRule[] =>
  quotes.map((quote) => string(quote, options));

const ALL_QUOTES = ['"""', "'''", '"', "'"];
const DOLLAR_BRACE = String.raw`\$\{`;
/** `$$` is a plain dollar sign. */
const SCALA_INTERPOLATED = { after: String.raw`\w`, code: String.raw`\$\{(?<=(?<!\$)(?:\$\$)*\$\{)` };
/** In a string that starts with `$$`, one dollar sign is plain text. */
const KOTLIN_MULTI_DOLLAR = { after: String.raw`\$\$`, code: String.raw`\$\$\{` };
const COMMENT: LiteralRule = { opener: /\/\*/, rest: /(?<end>\*\/)/g };
const NESTING_COMMENT: LiteralRule = { opener: /\/\*/, rest: /(?<end>\*\/)|(?<nested>\/\*)/g };
const SLASHY: LiteralRule = { opener: /(?<=(?:[=(,:?[]|\breturn) ?)\/(?:\\.|[^/\\\n])+\// };
/** Line comments, and names in backticks. */
const EVERYWHERE: readonly LiteralRule[] = [{ opener: /\/\/.*/ }, { opener: /`[^`\n]*`/ }];
const C_LIKE = [COMMENT, ...strings(['"', "'"])];

/** By the language's name. Where two rules match at one place, the first wins. */
const LITERALS: Readonly<Record<string, readonly LiteralRule[]>> = {
  Groovy: [
    COMMENT,
    ...strings(['"""', '"'], { code: DOLLAR_BRACE }),
    ...strings(["'''", "'"]),
    SLASHY,
    { opener: /(?<=~ ?)\/(?:\\.|[^/\\\n])+\/?|(?<=[\s=(,])\$\/[^]*?(?:\/\$|$)/ },
  ],
  Kotlin: [
    NESTING_COMMENT,
    string('"""', { ...KOTLIN_MULTI_DOLLAR, isRaw: true }),
    string('"', KOTLIN_MULTI_DOLLAR),
    string('"""', { code: DOLLAR_BRACE, isRaw: true }),
    string('"', { code: DOLLAR_BRACE }),
    string("'"),
  ],
  Scala: [
    NESTING_COMMENT,
    string('"""', { ...SCALA_INTERPOLATED, isRaw: true }),
    string('"""', { isRaw: true }),
    string('"', SCALA_INTERPOLATED),
    string('"'),
    // A character, or an attribute in XML. Any other single quote starts a symbol or quoted code, and has no partner.
    { opener: /'(?:\\u\w{4}|\\.|[^'\\\n])'|(?<=\w=)'[^'\n]*'(?=[\s/>])/ },
  ],
  Swift: [
    NESTING_COMMENT,
    ...strings(['"""', '"'], { code: String.raw`\\\(` }),
    // Raw strings, and regular expressions with and without hashes. The slash of `reduce(1, /)` is an operator.
    { opener: /(?<!#)(?<hashes>#+)(?<mark>"""(?=\r?\n)|["/])[^]*?(?:\k<mark>\k<hashes>|$)/ },
    { opener: new RegExp(String.raw`(?!\/(?:[\s)]|, ))${SLASHY.opener.source}`) },
  ],
  Dart: [
    NESTING_COMMENT,
    ...strings(ALL_QUOTES, { after: String.raw`\br`, isRaw: true }),
    ...strings(ALL_QUOTES, { code: DOLLAR_BRACE }),
  ],
  Zig: [{ opener: /\\\\.*/ }, ...strings(['"', "'"])],
};
const CONTROL =
  /^(?:\w+@ ?)?(?:if|else|for|while|do|switch|when|match|try|catch|finally|synchronized|guard|defer|return|case|throw)\b/;
const TYPE =
  /(?:^|\s)(?:enum )?(class|interface|trait|enum|struct|object|protocol|extension|mixin|contract|library|message|service)\s+([\p{L}_$][\p{L}\p{N}_$]*)/u;
const FUNCTION =
  /\b(?:def|fun|func|fn|function)\s+(?:<[^>]*>\s*)?(?:[\w<>?]+\.)?([\p{L}\p{N}_$]+|"[^"]*"|'[^']*'|`[^`]*`)/u;
const METHOD = /^([^=(]*?)([\p{L}_$][\p{L}\p{N}_$]*)\s*\(/u;
const LABELLED = /^[\w.]+\s*\(?\s*["']([^"']+)["']/;
const ANNOTATIONS = /^(?:@(?!interface\b)[\w.:]+(?:\([^)]*\))?\s+)*/;
const HEAD_CHARACTERS = 1_000;
const DEEPEST = 100;

/** The outermost comments and strings, in one pass. One that is left open ends with its line or with the text. */
function literalsIn(text: string, language: string): Literal[] {
  const rules = [...EVERYWHERE, ...(LITERALS[language] ?? C_LIKE)];
  const openers = anyOf(...rules.map(({ opener }, index) => `(?<rule${index}>${opener.source})`));
  const inCode = anyOf(openers.source, "(?<code>[({])", "(?<end>[)}])");
  const literals: Literal[] = [];
  /** The pattern for each literal or bracket that is open, innermost last. */
  const open: RegExp[] = [];
  for (let [start, offset] = [0, 0]; ;) {
    const pattern = open.at(-1) ?? openers;
    pattern.lastIndex = offset;
    const match = pattern.exec(text);
    if (!match) return open.length === 0 ? literals : [...literals, { start, end: text.length, isClosed: false }];
    if (open.length === 0) start = match.index;
    offset = pattern.lastIndex;

    const groups = match.groups ?? {};
    const { end, cuts, nested, code } = groups;
    const inner = code ? inCode : nested ? pattern : rules.find((_, index) => groups[`rule${index}`])?.rest;
    if (inner) open.push(inner);
    else if (end) open.pop();
    else if (cuts) open.length = 0;
    if (open.length === 0) literals.push({ start, end: offset, isClosed: !cuts });
  }
}

const isComment = (text: string, { start }: Literal): boolean => /^\/[/*]/.test(text.slice(start, start + 2));

/** The text with its comments and the insides of its strings blanked out, at the same offsets. */
function codeOnly(text: string, literals: readonly Literal[]): string {
  const blanks = literals.map((literal) => ({
    ...literal,
    text: text.slice(literal.start, literal.end).replaceAll(/[^\n]/g, isComment(text, literal) ? " " : '"'),
  }));
  return applySplices(text, blanks);
}

const OPENERS: Readonly<Record<string, string>> = { ")": "(", "]": "[", "}": "{" };

/** The first string or comment that is left open, or else the first bracket without a partner. */
export function balanceFault(text: string, language: string): ParseFault | undefined {
  const literals = literalsIn(text, language);
  const unclosed = literals.find(({ isClosed }) => !isClosed);
  if (unclosed)
    return { offset: unclosed.start, message: `unclosed ${isComment(text, unclosed) ? "comment" : "string"}` };
  const open: number[] = [];
  for (const { index, 0: bracket } of codeOnly(text, literals).matchAll(/[()[\]{}]/g)) {
    if (!(bracket in OPENERS)) open.push(index);
    else if (text[open.pop() ?? -1] !== OPENERS[bracket]) return { offset: index, message: `unmatched "${bracket}"` };
  }
  const offset = open.at(-1);
  return offset === undefined ? undefined : { offset, message: `unclosed "${text[offset]}"` };
}

/** The start of the statement that ends at `open`: its line, or an earlier one while brackets or a clause run on. */
function headStart(code: string, { from, open }: BraceBlock): number {
  const floor = Math.max(from, open - HEAD_CHARACTERS);
  let [depth, start] = [0, open];
  for (let index = open - 1; index >= floor; index--) {
    const character = code[index] ?? "";
    if (character === ")") depth++;
    else if (character === "(" && --depth < 0) break;
    const runsOn = (): boolean =>
      start === open || /^(?:extends|implements|throws|with|where|:)(?!\w)/.test(code.slice(start, start + 12));
    if (character === "\n" && depth === 0 && !runsOn()) break;
    if (character.trim() !== "") start = index;
  }
  return start;
}

function describe(head: string): { name: string; kind: string } | undefined {
  if (CONTROL.test(head)) return undefined;
  const [, typeKind, typeName] = TYPE.exec(head.split(/["'(]/, 1)[0] ?? "") ?? [];
  if (typeKind && typeName) return { name: typeName, kind: typeKind };
  const functionName = FUNCTION.exec(head)?.[1];
  if (functionName) return { name: functionName.replaceAll(/^["'`]|["'`]$/g, ""), kind: "function" };
  const label = LABELLED.exec(head)?.[1];
  if (label) return { name: label, kind: "block" };
  const [, before = "", method] = METHOD.exec(head) ?? [];
  if (method && !/(?:\.|\bnew )$/.test(before)) return { name: method, kind: "method" };
  const word = /^(?:task )?(\w+)$/.exec(head)?.[1];
  return word ? { name: word, kind: "block" } : undefined;
}

/** Walks up over the lines directly above `start` that match. */
function above(text: string, start: number, pattern: RegExp): number {
  let top = start;
  for (;;) {
    const lines = text.slice(Math.max(0, top - HEAD_CHARACTERS), top).split("\n");
    const [previous, indent = ""] = lines.slice(-2);
    if (lines.length < 2 || previous === undefined || indent.trim() !== "" || !pattern.test(previous.trim()))
      return top;
    top -= indent.length + 1 + previous.trimStart().length;
  }
}

export function braceDeclarations(text: string, language: string): Declaration[] {
  const code = codeOnly(text, literalsIn(text, language));
  const lines = new LineIndex(text);

  const declare = (block: BraceBlock, end: number): Declaration[] => {
    const first = headStart(code, block);
    const start = first + (ANNOTATIONS.exec(code.slice(first, block.open))?.[0].length ?? 0);
    const signature = compactSource(text.slice(start, block.open));
    const description = describe(signature);
    if (!description) return block.children;
    const decorated = above(text, first, /^@[\w.:]+(?:\(.*\))?$/);
    const spans = lines.spans(start, end, decorated, above(text, decorated, /^(?:\/\/|\/?\*)/));
    // Inside a function, `name(…) {` is a call with a closure.
    const isCallable = description.kind === "function" || description.kind === "method";
    const children = block.children.filter(({ kind }) => !isCallable || (kind !== "method" && kind !== "block"));
    return [{ ...description, signature, ...spans, children }];
  };

  const top: Declaration[] = [];
  const unclosed: BraceBlock[] = [];
  const close = (end: number): void => {
    const block = unclosed.pop();
    if (!block || unclosed.length > DEEPEST) return;
    const siblings = unclosed.at(-1)?.children ?? top;
    for (const declaration of declare(block, end)) siblings.push(declaration);
  };
  let from = 0;
  for (const { index, 0: mark } of code.matchAll(/[{};]/g)) {
    if (mark === "{") unclosed.push({ from, open: index, children: [] });
    else if (mark === "}") close(index + 1);
    // The semicolons of `for (;;) {` do not end a statement.
    if (mark !== ";" || !/\bfor\s*\([^\n]*$/.test(code.slice(Math.max(from, index - 200), index))) from = index + 1;
  }
  while (unclosed.length > 0) close(text.length);
  return top;
}
