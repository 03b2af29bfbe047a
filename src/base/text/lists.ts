/** The items between commas. A comma within braces, as in `*.{pem,key}`, belongs to its item. */
export function splitList(text: string): string[] {
  return text
    .split(/,(?![^{]*\})/)
    .map((item) => item.trim())
    .filter((item) => item !== "");
}
