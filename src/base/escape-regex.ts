/** A pattern that matches just this text. It is valid with the `u` flag too, which refuses needless escapes. */
export function escapeRegex(text: string): string {
  return text.replaceAll(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
