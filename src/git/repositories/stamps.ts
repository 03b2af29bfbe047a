import { stat } from "node:fs/promises";

/** File times come from a clock that may lag by a tick. */
const TICK_MS = 20;

interface Stamp {
  readonly text: string;
  readonly changedAt: number;
}

async function stampOf(files: readonly string[]): Promise<Stamp> {
  const all = await Promise.all(files.map((file) => stat(file).catch(() => undefined)));
  // A folder stands only for its identity, since the times of .git change with every command.
  const marks = all.map((stats) => (stats?.isFile() ? [stats.ino, stats.size, stats.ctimeMs] : [stats?.ino]));
  return { text: marks.join(";"), changedAt: Math.max(...marks.map(([, , changedAt = 0]) => changedAt)) };
}

/** Remembers what was learnt from files for as long as none of them changes, appears or goes. */
export class StampedCache<T> {
  private readonly known = new Map<string, { value: T; files: readonly string[]; stamp: string }>();

  async get(key: string, learn: () => Promise<{ value: T; files: readonly string[] }>): Promise<T> {
    const known = this.known.get(key);
    if (known !== undefined && (await stampOf(known.files)).text === known.stamp) return known.value;

    this.known.delete(key);
    const started = Date.now();
    const { value, files } = await learn();
    const { text, changedAt } = await stampOf(files);
    // A file that changed while it was being read would be stamped as new and remembered as old.
    if (changedAt < started - TICK_MS) this.known.set(key, { value, files, stamp: text });
    return value;
  }
}
