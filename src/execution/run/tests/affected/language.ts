/** What choosing tests needs to know of a language. A file depends on those that provide a key which it needs. */
export interface Language {
  /** What the links between files are, to complete "found by …". */
  readonly links: string;
  isSource(path: string): boolean;
  isTest(path: string): boolean;
  /** Whether a source file acts on tests that never name it, as a runner's configuration does. */
  isGlobal(path: string): boolean;
  /** `text` is empty for a file that was deleted. */
  provides(path: string, text: string): string[];
  needs(path: string, text: string): string[];
}

/** `a/b/c`, `b/c` and `c`: the names that a file goes by when it is not known where the search for it starts. */
export function endingsOf(path: string, separator: string): string[] {
  const names = path.split("/");
  return names.map((_, index) => names.slice(index).join(separator));
}

export function captured(text: string, pattern: RegExp): string[] {
  return Array.from(text.matchAll(pattern), (match) => match[1] ?? "");
}
