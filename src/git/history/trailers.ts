import type { Checkout } from "../checkout.js";
import { trailersOf } from "../commits/message.js";
import type { TrailedCommit } from "../types.js";
import { walkLog } from "./walk.js";

export async function findByTrailer(
  checkout: Checkout,
  key: string,
  value?: string,
  limit = Infinity,
): Promise<TrailedCommit[]> {
  const found = [];
  // --ignore-missing makes a branch with no commit yet an empty history.
  const args = ["--fixed-strings", `--grep=${key}: ${value ?? ""}`, "--ignore-missing", "HEAD", ...checkout.only()];
  for await (const { summary, parents, message } of walkLog(checkout, args)) {
    const trailers = trailersOf(message);
    if (value === undefined ? key in trailers : trailers[key] === value) found.push({ ...summary, parents, trailers });
    if (found.length >= limit) break;
  }
  return found;
}
