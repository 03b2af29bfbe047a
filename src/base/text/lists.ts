/** The items between commas. A comma within braces, as in `*.{pem,key}`, belongs to its item. */
export function splitList(text: string): string[] {
  const commas: number[] = [];
  /** For each brace that is open, the number of commas before it. */
  const open: number[] = [];
  for (const { 0: mark, index } of text.matchAll(/[{},]/g)) {
    if (mark === ",") commas.push(index);
    else if (mark === "{") open.push(commas.length);
    else commas.length = open.pop() ?? commas.length;
  }
  const items = [-1, ...commas].map((comma, index) => text.slice(comma + 1, commas[index]).trim());
  return items.filter((item) => item !== "");
}
