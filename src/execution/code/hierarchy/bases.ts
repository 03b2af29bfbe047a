import type { Word } from "../sources/mentions.js";

const TOKEN = /\/\/.*|\/\*[^]*?\*\/|#.*|"[^"\n]*"|'[^'\n]*'|=>|[\p{ID_Start}_$][\p{ID_Continue}$]*|\S/gu;
const NAME = /^[\p{ID_Start}_$]/u;
const KEYWORDS = new Set(["extends", "implements"]);

/**
 * The names of a class's bases, read from the offset of its own name: `A<T> extends m.B<T> implements C {` or
 * `A[T](m.B[T], metaclass=M):`. It serves servers that have no type hierarchy of their own.
 */
export function basesAfter(text: string, offset: number): Word[] {
  const tokens = new RegExp(TOKEN);
  tokens.lastIndex = offset;
  tokens.exec(text);
  const bases: Word[] = [];
  let depth = 0;
  let listDepth: number | undefined;
  let isOption = false;
  for (let match = tokens.exec(text); match !== null; match = tokens.exec(text)) {
    const [token] = match;
    if (depth === 0 && "{:;".includes(token)) break;
    if (depth === 0 && token === "(") listDepth ??= 1;
    if ("([{<".includes(token)) depth++;
    else if (")]}>".includes(token)) depth--;
    else if (depth === 0 && KEYWORDS.has(token)) listDepth = 0;
    else if (depth !== listDepth) continue;
    else if (token === ",") isOption = false;
    else if (isOption) continue;
    else if (token === "." || token === "=") {
      bases.pop();
      isOption = token === "=";
    } else if (NAME.test(token)) bases.push({ name: token, offset: match.index });
  }
  return bases;
}
