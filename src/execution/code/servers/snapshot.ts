import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { FileChangeType } from "vscode-languageserver-protocol";
import { stampOf } from "../../../base/host-files.js";

const STATS_AT_ONCE = 256;

/** For each file by its name in the workspace, a stamp that any write changes. */
export type Snapshot = ReadonlyMap<string, string>;

export interface FileChange {
  readonly path: string;
  readonly uri: string;
  readonly type: FileChangeType;
}

export function uriOf(root: string, path: string): string {
  return pathToFileURL(join(root, path)).href;
}

/** Taken before every answer. A watcher would be cheaper, but could not promise to have seen the latest write. */
export async function takeSnapshot(root: string, files: readonly string[]): Promise<Snapshot> {
  const snapshot = new Map<string, string>();
  for (let start = 0; start < files.length; start += STATS_AT_ONCE) {
    const batch = files.slice(start, start + STATS_AT_ONCE);
    const found = await Promise.all(batch.map((file) => lstat(join(root, file)).catch(() => undefined)));
    for (const [index, file] of batch.entries()) {
      const stats = found[index];
      if (stats?.isFile()) snapshot.set(file, stampOf(stats));
    }
  }
  return snapshot;
}

export function changesBetween(root: string, before: Snapshot, after: Snapshot): FileChange[] {
  const changes: FileChange[] = [];
  const add = (path: string, type: FileChangeType): number => changes.push({ path, uri: uriOf(root, path), type });
  for (const path of before.keys()) {
    if (!after.has(path)) add(path, FileChangeType.Deleted);
  }
  for (const [path, stamp] of after) {
    if (before.get(path) !== stamp) add(path, before.has(path) ? FileChangeType.Changed : FileChangeType.Created);
  }
  return changes;
}
