import { LRUCache } from "lru-cache";
import type { Clock } from "../../base/clock.js";

const MOST_REMEMBERED = 1_000;

/** Whether a credential has the form of a JWT. Only then is it worth loading jose to check it. */
export function looksLikeJwt(credential: string): boolean {
  return /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/.test(credential);
}

/** What tokens were found to say. A client sends one token many times, and its signature costs more than most calls. */
export class VerifiedTokens<Meaning> {
  private readonly known = new LRUCache<string, { readonly meaning: Meaning; readonly until: number }>({
    max: MOST_REMEMBERED,
  });

  constructor(private readonly clock: Clock) {}

  recall(token: string): Meaning | undefined {
    const entry = this.known.get(token);
    return entry !== undefined && this.clock.now() < entry.until ? entry.meaning : undefined;
  }

  remember(token: string, meaning: Meaning, until: number): void {
    this.known.set(token, { meaning, until });
  }
}
