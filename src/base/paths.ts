// Workspace names: relative to the root, with `/` between their parts, and `.` for the root itself.

/** Orders by UTF-16 unit, which is the same on every machine, as cursors need. A folder precedes what it holds. */
export function byPath(a: { readonly path: string }, b: { readonly path: string }): number {
  return a.path < b.path ? -1 : Number(a.path > b.path);
}

export function childName(folder: string, name: string): string {
  return folder === "." ? name : `${folder}/${name}`;
}

export function parentOf(name: string): string {
  return name.includes("/") ? name.slice(0, name.lastIndexOf("/")) : ".";
}

export function baseOf(name: string): string {
  return name.slice(name.lastIndexOf("/") + 1);
}

/** The folders above a name, outermost first, without the root. */
export function ancestorsOf(name: string): string[] {
  const ancestors: string[] = [];
  for (let end = name.indexOf("/"); end !== -1; end = name.indexOf("/", end + 1)) ancestors.push(name.slice(0, end));
  return ancestors;
}

/** A name and every folder above it, nearest first, up to the root. */
export function lineage(name: string): string[] {
  return name === "." ? [name] : [name, ...ancestorsOf(name).reverse(), "."];
}

/** Whether a name is the folder or lies below it. */
export function isWithin(folder: string, name: string): boolean {
  return folder === "." || name === folder || name.startsWith(`${folder}/`);
}

/**
 * Equal for two names that any disk might take for one, by letter case, Unicode form or invisible characters. What a
 * given disk does is for its mount's `Naming` to say.
 */
export function foldPath(name: string): string {
  if (/^[ -~]*$/.test(name)) return name.toLowerCase();
  // Going through upper case also folds letters such as the long s, as macOS and Windows do.
  const folded = name.toLowerCase().toUpperCase().toLowerCase();
  return folded.replaceAll(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, "").normalize("NFC");
}

/**
 * Leaves the implied folders out of a list of changes: those that were only made or removed along with what they hold.
 * @param namesOf The names that a change touches.
 * @param isFolderMadeOrRemoved False for a file, and for a folder that was moved or changed.
 */
export function withoutImpliedFolders<Change>(
  changes: readonly Change[],
  namesOf: (change: Change) => readonly string[],
  isFolderMadeOrRemoved: (change: Change) => boolean,
): Change[] {
  const parents = new Set(changes.flatMap((change) => namesOf(change).map(parentOf)));
  return changes.filter(
    (change) => !(isFolderMadeOrRemoved(change) && namesOf(change).some((name) => parents.has(name))),
  );
}

/** In a map by path, renames the keys at and below a path. With no `to`, it drops them. */
export function moveKeys<Value>(map: Map<string, Value>, from: string, to: string | undefined): void {
  const moving = [...map].filter(([path]) => isWithin(from, path));
  for (const [path] of moving) map.delete(path);
  if (to !== undefined) for (const [path, value] of moving) map.set(to + path.slice(from.length), value);
}
