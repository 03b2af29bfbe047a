import { distance as editDistance } from "fastest-levenshtein";

const plain = (word: string): string => word.toLowerCase().replaceAll(/[-_ ]/g, "");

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
