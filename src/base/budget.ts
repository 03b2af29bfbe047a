import { AsyncLocalStorage } from "node:async_hooks";
import { LIMITS } from "./limits.js";

const smallerPage = new AsyncLocalStorage<number>();

/** The bytes of content in one page of the reply that is being made. */
export function pageBytes(): number {
  return smallerPage.getStore() ?? LIMITS.pageBytes;
}

/** The same for text that costs many tokens. */
export function densePageBytes(): number {
  return Math.min(pageBytes(), LIMITS.densePageBytes);
}

/** Runs a call with pages of this size. Node slows all promises once a store is in use, so the usual size sets none. */
export function withPageBytes<T>(bytes: number, call: () => T): T {
  return bytes === pageBytes() ? call() : smallerPage.run(bytes, call);
}

/** The bytes that a value takes in a reply. JSON is the larger of the two forms, because it escapes. */
export function replySize(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value) ?? "");
}

/** The room left in one page of a reply. */
export class Budget {
  private hasItem = false;

  constructor(private left: number = pageBytes()) {}

  get remaining(): number {
    return this.left;
  }

  /** Deducts the size of a value and returns true if it fits. Otherwise the budget stays as it was. */
  take(value: unknown): boolean {
    const size = replySize(value) + 1;
    if (size > this.left) return false;
    this.left -= size;
    return true;
  }

  /** Like `take`, for the items of a page. The first always passes, so that paging cannot stall. */
  takeItem(item: unknown): boolean {
    const passes = this.take(item) || !this.hasItem;
    this.hasItem = true;
    return passes;
  }
}

/** The first items that fit in so many bytes of a reply. There is always one, so that paging cannot stall. */
export function fitting<Item>(items: readonly Item[], bytes?: number): Item[] {
  const budget = new Budget(bytes);
  const firstTooMany = items.findIndex((item) => !budget.take(item));
  return items.slice(0, firstTooMany === -1 ? undefined : Math.max(1, firstTooMany));
}

/** Whether a byte of UTF-8 lies inside a character, so that a cut before it would split one. */
export function continuesCharacter(byte = 0): boolean {
  return (byte & 0xc0) === 0x80;
}

/** At most `length` UTF-16 units from the start of a text, never half a character. */
export function cutToLength(text: string, length: number): string {
  if (text.length <= length) return text;
  const splitsPair = length > 0 && (text.codePointAt(length - 1) ?? 0) > 0xffff;
  return text.slice(0, splitsPair ? length - 1 : length);
}

/** A start of a text that takes at most `bytes` in a reply, and not much less. */
export function cutToSize(text: string, bytes: number): string {
  let kept = cutToLength(text, Math.max(0, bytes));
  for (let size = replySize(kept); size > bytes && kept !== ""; size = replySize(kept)) {
    kept = cutToLength(kept, Math.max(0, Math.floor((kept.length * bytes) / size) - 1));
  }
  return kept;
}
