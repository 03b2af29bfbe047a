/** `1 file`, `1,200 files`, or with a given plural `2 matches`. */
export function count(amount: number, singular: string, plural = `${singular}s`): string {
  return `${String(amount).replaceAll(/\B(?=(\d{3})+$)/g, ",")} ${amount === 1 ? singular : plural}`;
}

/** `a, b, c and 4 more`: a list that stays short however long it is. */
export function listSome(items: readonly string[], most = 5): string {
  const shown = items.slice(0, most).join(", ");
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return count(bytes, "byte");
  const units = ["KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), units.length);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power - 1]}`;
}

/** A name for one line of text. It is quoted where it could otherwise pass for several lines, or hide a character. */
export function showName(name: string): string {
  const hidden = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
  if (name.search(hidden) === -1) return name;
  return JSON.stringify(name).replaceAll(hidden, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
