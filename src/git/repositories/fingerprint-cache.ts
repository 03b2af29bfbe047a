import { stat } from "node:fs/promises";
import { fingerprintOf, isSettled } from "../../base/fingerprint.js";

/** A folder counts only by its identity, since the times of .git change with every command. */
async function examine(
  files: readonly string[],
  readAt?: number,
): Promise<{ fingerprint: string; isSettled: boolean }> {
  const all = await Promise.all(files.map((file) => stat(file).catch(() => undefined)));
  return {
    fingerprint: all.map((stats) => (stats?.isDirectory() ? stats.ino : fingerprintOf(stats))).join(),
    isSettled: all.every((stats) => stats?.isDirectory() || isSettled(stats, readAt)),
  };
}

/** Caches what was learnt from files for as long as none of them changes, appears or goes. */
export class FingerprintCache<T> {
  private readonly known = new Map<string, { value: T; files: readonly string[]; fingerprint: string }>();

  async get(key: string, learn: () => Promise<{ value: T; files: readonly string[] }>): Promise<T> {
    const known = this.known.get(key);
    if (known !== undefined && (await examine(known.files)).fingerprint === known.fingerprint) return known.value;
    this.known.delete(key);
    const readAt = Date.now();
    const { value, files } = await learn();
    const { fingerprint, isSettled } = await examine(files, readAt);
    if (isSettled) this.known.set(key, { value, files, fingerprint });
    return value;
  }
}
