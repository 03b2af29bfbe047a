// Web frameworks name files `[id].tsx` and folders `(shop)`, so brackets in a path or a glob may be no syntax at all.

/** Finds the backslashes that escape a bracket. Any other separates names, as in `app\[id]\page.tsx`. */
function escapesIn(text: string): RegExp {
  if (/[[({].*\\[\])}]/.test(text)) return /\\([[\](){}])/g;
  return /\\[^[({]/.test(text) ? /(?<=\/)\\([[({])/g : /(?<=^|\/)\\([[({])/g;
}

/** A path with its escaped brackets as plain ones. */
export function withoutEscapes(path: string): string {
  return path.replaceAll(escapesIn(path), "$1");
}

/** A glob with its escapes as sets of one character, so that `\[id\]` becomes `[[]id]`. */
export function escapesAsSets(glob: string): string {
  return glob.replaceAll(escapesIn(glob), (_, bracket: string) => ("[{".includes(bracket) ? `[${bracket}]` : bracket));
}

/** A set with the plain text on either side, and with a `/` where its name starts or ends. */
function inContext(glob: string, start: number, end: number): string {
  const path = `/${glob.replaceAll("\\", "/")}/`;
  const plain = (text: string): string => /^[^*?[\]{},/]*\/?/.exec(text)?.[0] ?? "";
  const backwards = (text: string): string => text.split("").reverse().join("");
  return backwards(plain(backwards(path.slice(0, start + 1)))) + glob.slice(start, end) + plain(path.slice(end + 1));
}

/**
 * Escapes each set, such as `[slug]`, that is part of a real name, so that it no longer matches `u` too.
 * @param isReal Gets the set in its context, so that a file `x[ch].txt` does not change the meaning of `*.[ch]`.
 */
export function preferRealNames(glob: string, isReal: (text: string, offset: number, glob: string) => boolean): string {
  return escapesAsSets(glob).replaceAll(/\[[^[\]/]+\]/g, (set, offset: number, whole: string) =>
    isReal(inContext(whole, offset, offset + set.length), offset, whole) ? `[[]${set.slice(1)}` : set,
  );
}

/** Tells whether a text is part of one of the names or paths, in any letter case. A `/` stands for a name's edge. */
export function occursIn(names: readonly string[]): (text: string) => boolean {
  const all = `/${names.join("/")}/`.normalize().toLowerCase();
  return (text) => all.includes(text.normalize().toLowerCase());
}
