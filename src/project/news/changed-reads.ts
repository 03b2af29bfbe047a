import { stat } from "node:fs/promises";
import { LRUCache } from "lru-cache";
import type { Caller } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { fingerprintOf, isSettled } from "../../base/fingerprint.js";
import { shortHash } from "../../base/hash.js";
import { identityOf, isWorkOf } from "../../base/identity.js";
import { listSome, showName } from "../../base/wording.js";
import { isCheapToScan } from "../../files/reading/select.js";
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
/** These stand in for a hash. */
const DELETED = "deleted";
const TOO_LARGE = "too large";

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
      .filter(({ path }) => !isRecordFile(workspace.mounts, path))
      .map((read) => ({ ...read, key: `${read.hash} ${read.path}` }));
    if (reads.length === 0) return [];
    const told = claims.toldChangesOf(claim.taskId);
    const watched = reads.filter(({ key, path }) => !told.includes(key) && workspace.allows(path, "read"));
    const hashes = await Promise.all(watched.map(({ path }) => this.hashOf(copy, path)));
    const changed = watched.flatMap(({ path, hash, key }, index) => {
      const now = hashes[index];
      if (now === undefined || now === hash) return [];
      const last = copy.changes.pathHistory.last(path);
      const author = (last?.deleted ? DELETED : last?.hash) === now ? last : undefined;
      return isWorkOf(author, { ...identityOf(caller), agent: claim.agent }) ? [] : { path, key, author };
    });
    if (changed.length === 0) return [];
    // The other authors' changes come with the next reply.
    const groups = byAuthor(changed, BY_HAND).slice(0, MOST_AUTHORS);
    const named = changed.filter(({ path }) => groups.some(({ files }) => files.includes(path)));
    const keys = [...told, ...named.map(({ key }) => key)].slice(-MOST_WATCHED);
    if (store.ifRoom(() => claims.replaceToldChanges(claim.taskId, told, keys)) === false) return [];

    const parts = groups.map(
      ({ by, files }) => `${by} changed ${listSome(files.map((path) => showName(oneLine(path, 100))))}`,
    );
    return [`Read again before you rely on it: ${parts.join("; ")}.`];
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
      if (stats !== undefined && !isCheapToScan(stats.size)) return TOO_LARGE;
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
