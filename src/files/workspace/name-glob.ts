export type NameTest = (name: string) => boolean;

/** A set such as `[a-z]` or `[[]`, a range such as `{1..3}`, or one character. */
const TOKEN = /\[([!^]?)([^[\]]+|[[\]])\]|\{(\w)\.\.(\w)\}|./gsu;

const codeOf = (character: string): number => character.codePointAt(0) ?? 0;
export const literal = (text: string): string =>
  text.replaceAll(/\W/gu, (character) => `\\u{${codeOf(character).toString(16)}}`);

function setOf(members: string, isNegated = false): string {
  const source = members.replaceAll(/(.)-(.)|./gsu, (whole, from?: string, to: string = "") =>
    from !== undefined && codeOf(from) <= codeOf(to) ? `${literal(from)}-${literal(to)}` : literal(whole),
  );
  return `[${isNegated ? "^" : ""}${source}]`;
}

function sourceOf([token, negation, members, from, to]: RegExpExecArray): string {
  if (token === "?") return ".";
  if (from !== undefined) return setOf(`${from}-${to}`);
  if (members === undefined) return literal(token);
  // Web frameworks name files `[id].tsx` and `[...slug]`, so brackets also stand for themselves.
  return `(?:${literal(token)}|(?!${literal(token)})${setOf(members, negation !== "")})`;
}

/**
 * Matches a name against the source of a regular expression in which `*` stands for any text, and gives the text that
 * each `*` took.
 *
 * The pieces between the stars are looked for in turn, each as early as it occurs. One regular expression for the whole
 * would backtrack, and take a time that is exponential in the number of stars.
 */
export function starMatcher(source: string, ignoreCase: boolean): (name: string) => string[] | undefined {
  const pieces = `^${source}$`.split(/\*+/).map((piece) => new RegExp(piece, ignoreCase ? "gisu" : "gsu"));
  return (name) => {
    const taken: string[] = [];
    let reached = 0;
    for (const piece of pieces) {
      piece.lastIndex = reached;
      const found = piece.exec(name);
      if (found === null) return undefined;
      if (piece !== pieces[0]) taken.push(name.slice(reached, found.index));
      reached = piece.lastIndex;
    }
    return taken;
  };
}

/** As `starMatcher`, for a glob that has no `/` and no choices in braces. */
export function nameMatcherFor(glob: string, ignoreCase: boolean): (name: string) => string[] | undefined {
  const source = Array.from(glob.matchAll(TOKEN), (match) => (match[0] === "*" ? "*" : sourceOf(match))).join("");
  return starMatcher(source, ignoreCase);
}

export function nameTestFor(glob: string, ignoreCase: boolean): NameTest {
  if (!ignoreCase && !/[*?[{]/.test(glob)) return (name) => name === glob;
  const match = nameMatcherFor(glob, ignoreCase);
  return (name) => match(name) !== undefined;
}
