// One line of an ignore file, as git reads it. Matching never backtracks over stars, so no line can make it slow.
import { LIMITS } from "../../../base/limits.js";
import { covers } from "../../workspace/globs.js";
import { literal, type NameTest, starMatcher } from "../../workspace/name-glob.js";

export interface IgnorePattern {
  /** It starts with `!`, and so brings back what it matches. */
  readonly isNegated: boolean;
  readonly onlyFolders: boolean;
  /** Takes what `namesToMatch` gives. */
  matches(names: readonly string[]): boolean;
}

const CLASSES = new Map(
  Object.entries({
    alnum: "a-zA-Z0-9",
    alpha: "a-zA-Z",
    blank: " \\t",
    cntrl: "\\x00-\\x1f\\x7f",
    digit: "0-9",
    graph: "!-~",
    lower: "a-z",
    print: " -~",
    punct: "!-\\/:-@\\[-`\\{-~",
    space: " \\t\\n\\r",
    upper: "A-Z",
    xdigit: "a-fA-F0-9",
  }),
);

/** A set, which may start with `]` and may lack its end; an escaped character; or any other. */
const TOKEN = /\[([!^]?)(\]?(?:\[:[^\]]*:\]|\\.|[^\]])*)(\]?)|\\?./gs;
const MEMBER = /\[:([^\]]*):\]|\\?(.)(?:-\\?(.))?/gs;
const NOTHING = "[]";
/** Follows the last name of a path, to tie a pattern to the path's end. No real name has a slash. */
const END = "/";

/** git compares bytes, so `?` stands for one byte. This gives one character for each. */
const asBytes = (text: string): string => (/[^\0-\x7f]/.test(text) ? Buffer.from(text).toString("latin1") : text);

export const namesToMatch = (path: string): string[] => [...asBytes(path).split("/"), END];

function setOf(members: string, isNegated: boolean): string {
  let source = "";
  for (const [, className, from = "", to = from] of members.matchAll(MEMBER)) {
    const range =
      className === undefined ? `${literal(from)}-${literal(to < from ? from : to)}` : CLASSES.get(className);
    if (range === undefined) return NOTHING;
    source += range;
  }
  return `[${isNegated ? "^" : ""}${source}]`;
}

function sourceOf([token, negation, members, closing]: RegExpExecArray): string {
  if (members !== undefined) return closing === "" ? NOTHING : setOf(members, negation !== "");
  if (token === "*" || token === "/" || token === "\\/") return token.slice(-1);
  if (token === "\\") return NOTHING;
  return token === "?" ? "." : literal(token.slice(-1));
}

function testOf(source: string): NameTest {
  // The usual patterns have one star at most, which leaves nothing to backtrack over.
  if (source.indexOf("*") === source.lastIndexOf("*")) {
    const whole = new RegExp(`^${source.replace("*", ".*")}$`, "su");
    return (name) => whole.test(name);
  }
  const match = starMatcher(source, false);
  return (name) => match(name) !== undefined;
}

/**
 * Undefined for a comment or an empty line.
 * @param depth How many names lead to the folder of the ignore file.
 */
export function parseIgnorePattern(line: string, depth: number): IgnorePattern | undefined {
  const trimmed = asBytes(line).replaceAll(/\\.| +/gs, (part, offset: number, whole: string) =>
    part[0] === " " && offset + part.length === whole.length ? "" : part,
  );
  const isNegated = trimmed.startsWith("!");
  const onlyFolders = trimmed.endsWith("/");
  const pattern = trimmed.slice(isNegated ? 1 : 0, onlyFolders ? -1 : undefined);
  if (pattern === "" || line.startsWith("#") || pattern.length > LIMITS.pathCharacters) return undefined;

  const parts: string[] = [""];
  for (const source of Array.from(pattern.replace(/^\//, "").matchAll(TOKEN), sourceOf)) {
    if (source === "/") parts.push("");
    else parts[parts.length - 1] += source;
  }
  if (!pattern.includes("/")) {
    const test = testOf(parts[0] ?? "");
    return { isNegated, onlyFolders, matches: (names) => test(names.at(-2) ?? "") };
  }
  const isAnyFolders = (part = ""): boolean => /^\*{2,}$/.test(part);
  // `a/**` matches all that is in `a`, but not `a` itself.
  if (isAnyFolders(parts.at(-1))) parts.push("*");
  const runs: NameTest[][] = [Array.from({ length: depth }, () => () => true)];
  for (const part of parts) {
    if (isAnyFolders(part)) runs.push([]);
    else runs.at(-1)?.push(testOf(part));
  }
  runs.at(-1)?.push((name) => name === END);
  return { isNegated, onlyFolders, matches: (names) => covers(runs, names) };
}
