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

/** A word in brackets that is a name, or a part of one that punctuation sets off. `*.[hc]` and `[Tt]est` are not. */
const BRACKETED_WORD = /(?<![a-z\d.*?\]])\[((?:\.{3})?[a-z]\w+(?:[-=]\w{2,})*)\](?![a-z\d*?[])/gi;

/** People list the members of a set in order, as in `[ac]` or `[xyz]`. A longer word may be in order by chance, as `[env]` is. */
function isSet(word: string): boolean {
  const letters = [...new Set(word.toLowerCase().match(/[a-z]/g))];
  const gaps = letters.slice(1).map((letter, index) => letter.charCodeAt(0) - (letters[index] ?? "").charCodeAt(0));
  return !word.startsWith(".") && gaps.every((gap) => gap === 1 || (gap > 0 && letters.length === 2));
}

/** Like `preferRealNames`, but judges by the glob alone, so that `[slug]` is a name whether or not it exists. */
export function preferWords(glob: string): string {
  return escapesAsSets(glob).replaceAll(BRACKETED_WORD, (set, word: string) => (isSet(word) ? set : `[[]${word}]`));
}

/** Tells whether a text is part of one of the names or paths, in any letter case. A `/` stands for a name's edge. */
export function occursIn(names: readonly string[]): (text: string) => boolean {
  const all = `/${names.join("/")}/`.normalize().toLowerCase();
  return (text) => all.includes(text.normalize().toLowerCase());
}
