import { parentOf } from "../../../base/paths.js";
import type { Mounts } from "../../workspace/mounts.js";
import type { Journal } from "../journal/journal.js";
import { noteBoot } from "./boot.js";
import { disk, fewAtOnce } from "./disk.js";

/** Flushes these paths and the folders that hold them. */
export async function flushPaths(mounts: Mounts, paths: readonly string[]): Promise<void> {
  await fewAtOnce(new Set([...paths, ...paths.map(parentOf)]), (name) => disk.flush(mounts.hostPathOf(name)));
}

/** Flushes what any process has applied, after which those changes need no replay. It needs no lock. */
export async function settleApplied({ store }: Journal, mounts: Mounts): Promise<void> {
  noteBoot(store);
  const applied = store
    .sql<{ position: number }>("SELECT position FROM unsettled_changes WHERE state = 'applied'")
    .all();
  if (applied.length === 0) return;
  const positions = JSON.stringify(applied.map(({ position }) => position));
  const rows = store
    .sql<{ path: string }>("SELECT DISTINCT path FROM change_steps WHERE position IN (SELECT value FROM json_each(?))")
    .all(positions);
  await flushPaths(
    mounts,
    rows.map(({ path }) => path),
  );
  store.sql("DELETE FROM unsettled_changes WHERE position IN (SELECT value FROM json_each(?))").run(positions);
  // Were this lost, a replay would go over whatever people and commands have written since.
  await store.flush();
}
