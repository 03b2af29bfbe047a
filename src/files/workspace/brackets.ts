// Web frameworks name files `[id].tsx` and folders `(shop)`, so brackets in a path or a glob may be no syntax at all.

/** Finds the backslashes that escape a bracket. Any other separates names, as in `app\[id]\page.tsx`. */
function escapesIn(text: string): RegExp {
  return /\\[\])}]/.test(text) ? /\\([[\](){}])/g : /(?<=^|\/)\\([[({])/g;
}

/** A path with its escaped brackets as plain ones. */
export function withoutEscapes(path: string): string {
  return path.replaceAll(escapesIn(path), "$1");
}

/** A glob with its escapes as sets of one character, so that `\[id\]` becomes `[[]id]`. */
export function escapesAsSets(glob: string): string {
  return glob.replaceAll(escapesIn(glob), (_, bracket: string) => ("[{".includes(bracket) ? `[${bracket}]` : bracket));
}

/** Escapes each set, such as `[slug]`, that is part of a real name, so that it no longer matches `u` too. */
export function preferRealNames(glob: string, isReal: (set: string, offset: number, glob: string) => boolean): string {
  return escapesAsSets(glob).replaceAll(/\[[^[\]/]+\]/g, (set, offset: number, whole: string) =>
    isReal(set, offset, whole) ? `[[]${set.slice(1)}` : set,
  );
}
