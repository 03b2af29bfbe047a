/** By UTF-16 unit: the same on every machine, so a cursor can name a place in it, and a folder precedes what it holds. */
export function byPath(a: { readonly path: string }, b: { readonly path: string }): number {
  return a.path < b.path ? -1 : Number(a.path > b.path);
}

/** A workspace name and every folder above it, nearest first, up to the root. */
export function lineage(name: string): string[] {
  const names = [];
  for (let end = name === "." ? 0 : name.length; end > 0; end = name.lastIndexOf("/", end - 1)) {
    names.push(name.slice(0, end));
  }
  return [...names, "."];
}
