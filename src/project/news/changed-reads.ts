import { stat } from "node:fs/promises";
import { LRUCache } from "lru-cache";
import type { Caller } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { fingerprintOf, isSettled } from "../../base/fingerprint.js";
import { shortHash } from "../../base/hash.js";
import { identityOf, isWorkOf } from "../../base/identity.js";
import { listSome, showName } from "../../base/wording.js";
import type { Claim } from "../claims/claim-table.js";
import { byAuthor } from "../git/uncommitted.js";
import type { Project } from "../project.js";
import { BY_HAND } from "../record/questions.js";
import { isRecordFile } from "../record/record-files.js";
import { oneLine } from "../wording.js";
import type { WorkingCopy } from "../working-copy.js";

/** How many of a holder's latest reads are watched. Each costs one `stat` for each of its calls. */
const MOST_WATCHED = 100;
const MOST_AUTHORS = 3;
const DELETED = "deleted";

interface KnownContent {
  readonly real: string;
  readonly fingerprint: string;
  readonly hash: string;
}

/** Tells a task's holder of the files that it read for the task and that someone has changed, once for each read. */
export class ChangedReads {
  /** By root and path. */
  private readonly known = new LRUCache<string, KnownContent>({ max: 20 * MOST_WATCHED });

  constructor(private readonly project: Project) {}

  async take(caller: Caller, claim: Claim): Promise<string[]> {
    const { workingCopy, worktrees } = this.project;
    const look = (copy: WorkingCopy): Promise<string[]> => this.look(copy, caller, claim);
    return (await worktrees.ifPresent(claim.taskId, look)) ?? look(workingCopy);
  }

  private async look(copy: WorkingCopy, caller: Caller, claim: Claim): Promise<string[]> {
    const { claims, store } = this.project;
    const workspace = copy.workspace.as(caller.principal);
    const reads = copy.changes
      .latestReads(caller, claim.origin?.time ?? 0, MOST_WATCHED)
      .filter(({ path }) => !isRecordFile(workspace.mounts, path));
    const hashes = await Promise.all(reads.map(({ path }) => this.hashOf(copy, path)));
    const stale = reads.flatMap(({ path, hash }, index) => {
      const now = hashes[index];
      return now === undefined || now === hash ? [] : { path, now, key: `${hash} ${path}` };
    });
    if (stale.length === 0) return [];

    const told = new Set(claims.toldChangesOf(claim.taskId));
    const untold = stale.filter(({ key, path }) => !told.has(key) && workspace.allows(path, "read"));
    if (untold.length === 0) return [];
    const keys = stale.map(({ key }) => key);
    store.ifRoom(() => claims.setToldChanges(claim.taskId, keys));
    const changed = untold
      .map(({ path, now }) => {
        const last = copy.changes.pathHistory.last(path);
        return { path, author: (last?.deleted ? DELETED : last?.hash) === now ? last : undefined };
      })
      .filter(({ author }) => !isWorkOf(author, { ...identityOf(caller), agent: claim.agent }));
    const groups = byAuthor(changed, BY_HAND).map(
      ({ by, files }) => `${by} changed ${listSome(files.map((path) => showName(oneLine(path, 100))))}`,
    );
    return groups.length === 0
      ? []
      : [`Read again before you rely on it: ${groups.slice(0, MOST_AUTHORS).join("; ")}.`];
  }

  /** Undefined for a file that cannot be read. */
  private async hashOf({ workspace, reader }: WorkingCopy, path: string): Promise<string | undefined> {
    const key = `${workspace.root}\n${path}`;
    const known = this.known.get(key);
    const statOf = (real: string) => stat(real).catch(() => undefined);
    if (known !== undefined && fingerprintOf(await statOf(known.real)) === known.fingerprint) return known.hash;
    try {
      const checked = await workspace.resolve(path, "read");
      const stats = await statOf(checked.real);
      const { signal } = new AbortController();
      const hash = stats ? shortHash((await reader.checksum(workspace, checked, signal)).sha256) : DELETED;
      if (isSettled(stats)) this.known.set(key, { real: checked.real, fingerprint: fingerprintOf(stats), hash });
      return hash;
    } catch (error) {
      if (!(error instanceof BatonError)) throw error;
      return error.code === "NOT_FOUND" ? DELETED : undefined;
    }
  }
}
