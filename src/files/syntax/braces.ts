// For languages with no grammar here: pair the braces, and guess an outline from the words before each pair.
import { type Declaration, oneLine, type ParseFault } from "./declaration.js";
import { LineIndex } from "./line-index.js";

interface BraceBlock {
  /** Where the text that may hold the block's head begins: after the last `{`, `}` or `;`. */
  readonly from: number;
  readonly open: number;
  readonly children: Declaration[];
}

/** An unclosed comment or string ends with its line or with the text, so that nothing is scanned twice. */
const COMMENT_OR_STRING = new RegExp(
  [
    /\/\/.*/,
    /\/\*[^]*?(?:\*\/|$)/,
    /"""[^]*?(?:"""|$)/,
    /'''[^]*?(?:'''|$)/,
    /"(?:\\.|\$\{[^{}\n]*\}|[^"\\\n])*"?/,
    /'(?:\\.|[^'\\\n])*'?/,
    /`[^`\n]*`/,
    // Groovy's slashy strings, and Zig's lines of text.
    /(?<=~ ?)\/(?:\\.|[^/\\\n])+\/?/,
    /(?<=[=(,:[] ?)\/(?:\\.|[^/\\\n])+\//,
    /(?<=[\s=(,])\$\/[^]*?(?:\/\$|$)/,
    /\\\\.*/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);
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

/** The text with its comments and the insides of its strings blanked out, at the same offsets. */
function codeOnly(text: string): string {
  return text.replaceAll(COMMENT_OR_STRING, (part) => part.replaceAll(/[^\n]/g, /^\/[/*]/.test(part) ? " " : '"'));
}

const OPENERS: Readonly<Record<string, string>> = { ")": "(", "]": "[", "}": "{" };

/** The first string or comment that is left open, or else the first bracket without a partner. */
export function balanceFault(text: string): ParseFault | undefined {
  for (const { index, 0: part } of text.matchAll(COMMENT_OR_STRING)) {
    const opener = /^(?:"""|'''|["']|\/\*)/.exec(part)?.[0];
    if (opener === undefined || part.slice(opener.length).endsWith(opener === "/*" ? "*/" : opener)) continue;
    return { offset: index, message: `unclosed ${opener === "/*" ? "comment" : "string"}` };
  }
  const open: number[] = [];
  for (const { index, 0: bracket } of codeOnly(text).matchAll(/[()[\]{}]/g)) {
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

export function braceDeclarations(text: string): Declaration[] {
  const code = codeOnly(text);
  const lines = new LineIndex(text);

  const declare = (block: BraceBlock, end: number): Declaration[] => {
    const first = headStart(code, block);
    const start = first + (ANNOTATIONS.exec(code.slice(first, block.open))?.[0].length ?? 0);
    const signature = oneLine(text.slice(start, block.open));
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
