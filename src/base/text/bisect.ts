/** Binary search for the largest number up to `most` that passes a test which all smaller ones pass too, or else 0. */
export function largestPassing(most: number, passes: (value: number) => boolean): number {
  let [low, high] = [0, most];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (passes(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** How far two sequences agree. It compares slices of doubling size, which is far quicker than a loop over items. */
export function matchingLength(most: number, agree: (from: number, to: number) => boolean): number {
  let length = 0;
  let step = 64;
  for (; length + step <= most && agree(length, length + step); step = Math.min(step * 2, 65_536)) length += step;
  for (step /= 2; step >= 1; step /= 2) if (length + step <= most && agree(length, length + step)) length += step;
  return length;
}

export function commonPrefixLength(a: string, b: string): number {
  return matchingLength(Math.min(a.length, b.length), (from, to) => a.slice(from, to) === b.slice(from, to));
}

export function commonSuffixLength(a: string, b: string): number {
  const fromEnd = (text: string, from: number, to: number): string => text.slice(text.length - to, text.length - from);
  return matchingLength(Math.min(a.length, b.length), (from, to) => fromEnd(a, from, to) === fromEnd(b, from, to));
}
