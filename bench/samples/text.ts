export const KB = 1024;
export const MB = 1024 * KB;

const LINE_BYTES = 64;

/** Source code in which no two lines are the same, nor two samples with different names. */
export function sourceCode(name: string, bytes: number): string {
  const line = (_: unknown, index: number): string =>
    `export const value${index} = compute("${name}", ${index}); //`.padEnd(LINE_BYTES - 1, "-") + "\n";
  return Array.from({ length: Math.floor(bytes / LINE_BYTES) }, line).join("");
}

/** The one line that edits change. Its length stays the same. */
export function revisionLine(revision: number): string {
  return `export const revision = "${String(revision).padStart(9, "0")}";`;
}

export function editable(name: string, bytes: number, revision = 0): string {
  return `${revisionLine(revision)}\n${sourceCode(name, bytes - LINE_BYTES)}`;
}
