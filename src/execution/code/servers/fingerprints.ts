import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import pMap from "p-map";
import { FileChangeType } from "vscode-languageserver-protocol";
import { fingerprintOf } from "../../../base/fingerprint.js";

const STATS_AT_ONCE = 256;

/** For each file by its name in the workspace, a fingerprint that any write changes. */
export type Fingerprints = ReadonlyMap<string, string>;

export interface FileChange {
  readonly path: string;
  readonly uri: string;
  readonly type: FileChangeType;
}

export function uriOf(root: string, path: string): string {
  return pathToFileURL(join(root, path)).href;
}

/** Taken before every answer. A watcher would be cheaper, but could not promise to have seen the latest write. */
export async function fingerprintFiles(root: string, files: readonly string[]): Promise<Fingerprints> {
  const found = await pMap(files, (file) => lstat(join(root, file)).catch(() => undefined), {
    concurrency: STATS_AT_ONCE,
  });
  return new Map(files.flatMap((file, index) => (found[index]?.isFile() ? [[file, fingerprintOf(found[index])]] : [])));
}

export function changesBetween(root: string, before: Fingerprints, after: Fingerprints): FileChange[] {
  const changes: FileChange[] = [];
  const add = (path: string, type: FileChangeType): number => changes.push({ path, uri: uriOf(root, path), type });
  for (const path of before.keys()) {
    if (!after.has(path)) add(path, FileChangeType.Deleted);
  }
  for (const [path, fingerprint] of after) {
    if (before.get(path) !== fingerprint) add(path, before.has(path) ? FileChangeType.Changed : FileChangeType.Created);
  }
  return changes;
}
