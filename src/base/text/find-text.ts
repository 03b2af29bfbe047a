/** V8's own search keeps its speed only up to this length. Past it, repetitive text takes quadratic time. */
const NATIVE_LENGTH = 250;

/** The Knuth-Morris-Pratt failure table: for each length matched so far, the length that survives a mismatch. */
function fallbacksOf(needle: string): Int32Array {
  const fallbacks = new Int32Array(needle.length + 1);
  for (let index = 1, length = 0; index < needle.length; index++) {
    while (length > 0 && needle.charCodeAt(index) !== needle.charCodeAt(length)) length = fallbacks[length] ?? 0;
    if (needle.charCodeAt(index) === needle.charCodeAt(length)) length++;
    fallbacks[index + 1] = length;
  }
  return fallbacks;
}

function findLong(text: string, needle: string, most: number): number[] {
  const found: number[] = [];
  const opening = needle.slice(0, NATIVE_LENGTH);
  const fallbacks = fallbacksOf(needle);
  for (let index = 0, length = 0; index < text.length && found.length < most; index++) {
    if (length === 0) index = text.indexOf(opening, index);
    if (index === -1) break;
    while (length > 0 && text.charCodeAt(index) !== needle.charCodeAt(length)) length = fallbacks[length] ?? 0;
    if (text.charCodeAt(index) === needle.charCodeAt(length)) length++;
    if (length < needle.length) continue;
    found.push(index + 1 - length);
    length = fallbacks[length] ?? 0;
  }
  return found;
}

/** The first offsets at which a needle stands, also where they overlap. The needle is not empty. */
export function findText(text: string, needle: string, most: number): number[] {
  if (needle.length > NATIVE_LENGTH) return findLong(text, needle, most);
  const found: number[] = [];
  for (let at = text.indexOf(needle); at !== -1 && found.length < most; at = text.indexOf(needle, at + 1)) {
    found.push(at);
  }
  return found;
}
