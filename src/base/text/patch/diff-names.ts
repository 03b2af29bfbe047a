const ESCAPES: Readonly<Record<string, string>> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** git quotes an unusual name as C would, with its UTF-8 bytes in octal. */
export function unquoted(name: string): string {
  if (name.length < 2 || !name.startsWith('"') || !name.endsWith('"')) return name;
  const bytes = Buffer.from(name.slice(1, -1))
    .toString("latin1")
    .replaceAll(/\\(?:([0-7]{3})|(.))/gs, (_, octal: string | undefined, letter: string) =>
      octal === undefined ? (ESCAPES[letter] ?? letter) : String.fromCharCode(Number.parseInt(octal, 8)),
    );
  return Buffer.from(bytes, "latin1").toString();
}

/** The name on a `---` or `+++` line, or undefined for a file that does not exist on that side. */
export function nameOnLine(line: string): string | undefined {
  const [name = "", time = ""] = line.slice(4).split("\t");
  // `diff -N` dates a missing file at the epoch, in local time.
  const isMissing = name.trim() === "/dev/null" || (time !== "" && Date.parse(time) === 0);
  return isMissing ? undefined : unquoted(name.trim());
}

export type Names = readonly [before: string | undefined, after: string | undefined];

/** Drops `a/` and `b/`, or the letters that git's `diff.mnemonicPrefix` puts in their place. */
export function withoutPrefixes([before, after]: Names, isGit: boolean): Names {
  const [first, second] = isGit ? [/^[aciow1]\//, /^[bciow2]\//] : [/^a\//, /^b\//];
  const hasBoth = (before === undefined || first.test(before)) && (after === undefined || second.test(after));
  return hasBoth && before !== after ? [before?.slice(2), after?.slice(2)] : [before, after];
}

/** The name in `diff --git a/NAME b/NAME`. It may hold spaces, but it is the same twice, so the line splits in half. */
export function nameInGitHeader(line: string): string | undefined {
  const both = line.slice("diff --git ".length);
  const half = both.length >> 1;
  const [before, after] = withoutPrefixes([unquoted(both.slice(0, half)), unquoted(both.slice(half + 1))], true);
  return before === after ? before : undefined;
}
