import { foldName } from "../../base/identity.js";
import { matcherFor } from "./globs.js";

/** Whether an item, given as its texts, is one that a person is looking for. */
export type Filter = (...texts: readonly (string | null | undefined)[]) => boolean;

const TERM = /"([^"]+)"|[^\s"]+/g;

const fold = (text: string): string => foldName(text.normalize("NFC"));

function testFor([term, quoted]: RegExpExecArray): (text: string) => boolean {
  if (quoted !== undefined) return (text) => text === quoted;
  const word = term.replace(/^\.\//, "");
  if (!/[*?{]/.test(word)) return (text) => text.includes(word);
  const covers = matcherFor([word], { anyDepth: true });
  return (text) => text.includes(word) || covers(text) || text.split(/\s+/).some(covers);
}

/**
 * The rule of every search field. Each word must occur in one of the texts, in any case. A word may be a glob, such as
 * `*.js`, and one in double quotes must be a whole text.
 */
export function filterFor(typed = ""): Filter {
  const tests = Array.from(fold(typed).matchAll(TERM), testFor);
  if (tests.length === 0) return () => true;
  return (...texts) => {
    const folded = texts.flatMap((text) => (text ? [fold(text)] : []));
    return tests.every((test) => folded.some(test));
  };
}

/** Folded pieces that the texts of every match hold, for ruling out much text quickly. */
export function literalPartsOf(typed = ""): string[] {
  const plainTerms = (fold(typed).match(TERM) ?? []).filter((term) => !/[[{]/.test(term));
  return plainTerms.flatMap((term) => term.match(/[\p{L}\p{N}]+/gu) ?? []);
}
