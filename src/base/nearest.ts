const plain = (word: string): string => word.toLowerCase().replaceAll(/[-_ ]/g, "");

function editDistance(a: string, b: string): number {
  let previous = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let row = 1; row <= a.length; row++) {
    const current = [row];
    for (let column = 1; column <= b.length; column++) {
      const substitution = (previous[column - 1] ?? 0) + (a[row - 1] === b[column - 1] ? 0 : 1);
      current.push(Math.min(substitution, (previous[column] ?? 0) + 1, (current[column - 1] ?? 0) + 1));
    }
    previous = current;
  }
  return previous[b.length] ?? 0;
}

/** The candidate that a mistyped word most likely meant, if any is close. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const wanted = plain(word.slice(0, 100));
  const tolerance = Math.max(2, Math.floor(wanted.length / 3));
  let best: string | undefined;
  let bestDistance = tolerance + 1;
  for (const candidate of candidates) {
    const offered = plain(candidate);
    const overlaps = offered.length > 2 && wanted.length > 2 && (offered.includes(wanted) || wanted.includes(offered));
    const comparable = Math.abs(offered.length - wanted.length) <= tolerance;
    const distance = Math.min(comparable ? editDistance(wanted, offered) : Infinity, overlaps ? tolerance : Infinity);
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}
