import { randomInt } from "node:crypto";
import { readFileSync } from "node:fs";
import { uptime } from "node:os";
import type { Caller } from "../../../base/caller.js";
import { type Clock, MINUTE, SECOND } from "../../../base/clock.js";
import { BatonError } from "../../../base/errors.js";
import { shortHash } from "../../../base/hash.js";
import { pace } from "../../../base/pace.js";
import { parentOf } from "../../../base/paths.js";
import type { Store } from "../../../base/store/store.js";
import { locate, segmentsBelow } from "../../workspace/locate.js";
import type { Mounts } from "../../workspace/mounts.js";
import { disk, fewAtOnce } from "../disk.js";
import { BlobStore } from "./blobs.js";
import { PendingBlobs } from "./pending-blobs.js";
import { blobsOf, type ChangeStep, decodeStep, encodeStep, hashOf, isMove, kindOf, pathsOf } from "./steps.js";

const STEPS_AT_ONCE = 500;

/** The `undoes` of a change that takes back several. No change has this position. */
export const SEVERAL = 0;

/** What one change did to one path. */
export type UndonePath = readonly [position: number, path: string];

export interface NewChange {
  readonly caller: Caller;
  readonly tool: string;
  readonly steps: readonly ChangeStep[];
  /** Set when git or a command has made the steps already. */
  readonly captured?: boolean;
  readonly undoes?: number;
  /** What it takes back, when `undoes` is `SEVERAL`. */
  readonly undonePaths?: readonly UndonePath[];
  /** The hashes of content that the change only copies, which may be a person's. */
  readonly copied?: ReadonlySet<string>;
}

export interface RecordedChange {
  readonly position: number;
  readonly changeId: string;
}

/**
 * How far a change has come. A large one is `recording` at first. It is `applying` from the moment that it is journaled
 * whole, `applied` once its files are written, and settled, with no state at all, once they are flushed. After a
 * failure it is `reverting`. After a restart of the machine it is `replaying`, since it may have been acknowledged and
 * yet be missing from the disk.
 */
export type ChangeState = "recording" | "applying" | "applied" | "reverting" | "replaying";

export interface UnsettledChange {
  readonly position: number;
  readonly state: ChangeState;
  /** The phase under way, which the store calls `stage`. The phases completed before it are flushed. */
  readonly phase: number;
  readonly time: number;
}

export const changeIdOf = (position: number, tag: string): string => `ch-${position}-${tag}`;

/** For a malformed id the position is 0, which no change has. */
export function parseChangeId(changeId: string): { position: number; tag: string } {
  const [, position = 0, tag = ""] = /^ch-(\d{1,15})-(\w+)$/.exec(changeId.trim().toLowerCase()) ?? [];
  return { position: Number(position), tag };
}

/** The durable record of changes. */
export class Journal {
  readonly blobs: BlobStore;
  private hasNotedBoot = false;

  constructor(
    readonly store: Store,
    private readonly mounts: Mounts,
    private readonly clock: Clock,
  ) {
    this.blobs = new BlobStore(store, clock);
  }

  pendingBlobs(): PendingBlobs {
    return new PendingBlobs(this.store, this.blobs);
  }

  /**
   * Writes the steps of a large change ahead, a few at a time. They count for nothing until `record` gets the result.
   */
  async begin(change: NewChange, pendingBlobs: PendingBlobs): Promise<RecordedChange | undefined> {
    if (change.steps.length <= STEPS_AT_ONCE) return undefined;
    const begun = pendingBlobs.commitWith(() => this.insertChange(change, "recording"));
    for (let start = 0; start < change.steps.length; start += STEPS_AT_ONCE) {
      this.store.transaction(() => this.insertSteps(begun.position, change, start, start + STEPS_AT_ONCE));
      await pace();
    }
    return begun;
  }

  /** Call it within `commitWith` of the pending blobs that hold the steps' content. */
  record(change: NewChange, begun?: RecordedChange): RecordedChange {
    const recorded = begun ?? this.insertChange(change, "applying");
    if (begun === undefined) this.insertSteps(recorded.position, change);
    else this.mark(recorded.position, "applying");
    if (change.captured) this.settle(recorded.position);
    return recorded;
  }

  steps(position: number): ChangeStep[] {
    return this.store
      .sql<{ step: string }>("SELECT step FROM change_steps WHERE position = ? AND step IS NOT NULL ORDER BY number")
      .all(position)
      .map(({ step }) => decodeStep(step));
  }

  /** Throws unless a change's mounts are served. Otherwise its paths would be taken for paths in the root. */
  demandMounts(position: number): void {
    const row = this.store
      .sql<{ mounts: string | null }>("SELECT mounts FROM changes WHERE position = ?")
      .get(position);
    const missing = (JSON.parse(row?.mounts ?? "[]") as string[]).find((name) => this.mounts.mountOf(name).name === "");
    if (missing === undefined) return;
    throw new BatonError(
      "UNAVAILABLE",
      `A change lies in the mount ${missing}, which is not served.`,
      "Add it to MOUNTS.",
    );
  }

  /** The changes that a crash or a failure left half done. Without the lock, it also gives those being applied now. */
  interrupted(): UnsettledChange[] {
    return this.store
      .sql<UnsettledChange>(
        `SELECT position, state, stage AS phase, time FROM unsettled_changes CROSS JOIN changes USING (position)
         WHERE state != 'applied' ORDER BY position`,
      )
      .all();
  }

  mark(position: number, state: ChangeState, phase = 0): void {
    this.store.sql("UPDATE unsettled_changes SET state = ?, stage = ? WHERE position = ?").run(state, phase, position);
  }

  settle(position: number): void {
    this.store.sql("DELETE FROM unsettled_changes WHERE position = ?").run(position);
  }

  /** Flushes the files of the changes that any process has applied, which then need no replay. It needs no lock. */
  async settleApplied(): Promise<void> {
    const { store } = this;
    this.noteBoot();
    const applied = store
      .sql<{ position: number }>("SELECT position FROM unsettled_changes WHERE state = 'applied'")
      .all();
    if (applied.length === 0) return;
    const positions = JSON.stringify(applied.map(({ position }) => position));
    const rows = store
      .sql<{ path: string }>(
        "SELECT DISTINCT path FROM change_steps WHERE position IN (SELECT value FROM json_each(?))",
      )
      .all(positions);
    await this.flushPaths(rows.map(({ path }) => path));
    store.sql("DELETE FROM unsettled_changes WHERE position IN (SELECT value FROM json_each(?))").run(positions);
    // If the deletion were lost, a replay would overwrite whatever people and commands have written since.
    await store.flush();
  }

  /** Flushes these workspace paths and the folders that hold them. */
  flushPaths(paths: readonly string[]): Promise<void> {
    return fewAtOnce(new Set([...paths, ...paths.map(parentOf)]), async (name) => {
      const mount = this.mounts.mountOf(name);
      const path = this.mounts.hostPathOf(name);
      // exfat-fuse aborts when a file is deleted while it is open under an earlier spelling. FUSE is never local.
      const location =
        mount.isLocal || mount.naming.isExact
          ? undefined
          : await locate(mount, segmentsBelow(mount.real, path) ?? [], false);
      await disk.flush(location === undefined || location.fault !== undefined ? path : location.real);
    });
  }

  /**
   * Marks the unsettled changes for replay if the machine has restarted: unflushed files outlive a killed process, but
   * not a power cut. A full disk may refuse this write at start-up, so whatever recovers or settles calls it first.
   */
  noteBoot(): void {
    if (this.hasNotedBoot) return;
    const { store } = this;
    const boot = currentBoot();
    const isSameBoot = (): boolean => {
      const known = store.metadata("boot");
      return known === boot || Math.abs(Number(known) - Number(boot)) < MINUTE / 6;
    };
    const markForReplay = (): void => {
      if (isSameBoot()) return;
      store.sql("UPDATE unsettled_changes SET state = 'replaying' WHERE state IN ('applying', 'applied')").run();
      store.setMetadata("boot", boot);
    };
    if (!isSameBoot()) store.transaction(markForReplay);
    this.hasNotedBoot = true;
  }

  /** Removes a change as if it had never been. */
  discard(position: number): void {
    this.store.transaction(() => {
      for (const hash of this.steps(position).flatMap(blobsOf)) this.blobs.release(hash);
      this.store.sql("DELETE FROM changes WHERE position = ?").run(position);
    });
  }

  /** Gives a settled change other steps, whose content is stored already. */
  replaceSteps(position: number, change: NewChange): void {
    this.store.transaction(() => {
      for (const hash of this.steps(position).flatMap(blobsOf)) this.blobs.release(hash);
      this.store.sql("DELETE FROM change_steps WHERE position = ?").run(position);
      this.insertSteps(position, change);
    });
  }

  position(): number {
    return this.store.sql<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'changes'").get()?.seq ?? 0;
  }

  private insertChange(
    { caller, tool, steps, captured = false, undoes, undonePaths }: NewChange,
    state: ChangeState,
  ): RecordedChange {
    const tag = randomInt(0x1000, 0x10000).toString(16);
    const paths = steps.flatMap(pathsOf);
    const mounts = [...new Set(paths.map((path) => this.mounts.mountOf(path).name))].filter((name) => name !== "");
    const { lastInsertRowid: position } = this.store
      .sql("INSERT INTO changes (tag, time, principal, agent, tool, captured, mounts, undoes) VALUES (?,?,?,?,?,?,?,?)")
      .run(
        tag,
        this.clock.now(),
        caller.principal.name,
        caller.agent ?? null,
        tool,
        Number(captured),
        mounts.length === 0 ? null : JSON.stringify(mounts),
        undoes ?? null,
      );
    if (undonePaths !== undefined) {
      this.store
        .sql("INSERT OR IGNORE INTO undone_paths SELECT ?, value ->> 0, value ->> 1 FROM json_each(?)")
        .run(position, JSON.stringify(undonePaths));
    }
    this.store.sql("INSERT INTO unsettled_changes VALUES (?, ?, 0)").run(position, state);
    return { position, changeId: changeIdOf(position, tag) };
  }

  private insertSteps(position: number, change: NewChange, start = 0, end = Infinity): void {
    const { steps, captured, undoes, copied } = change;
    // Restoring or copying a person's content does not count as writing it, so retention still protects that content.
    const isAuthor = !captured && undoes === undefined;
    const insert = this.store.sql("INSERT INTO change_steps VALUES (?, ?, ?, ?, ?, ?, ?)");
    for (const [offset, step] of steps.slice(start, end).entries()) {
      const number = 2 * (start + offset);
      const left = isMove(step) ? step.hash : hashOf(step.after);
      const shortLeft = left ? shortHash(left) : null;
      const outcome = isMove(step) || step.after !== undefined ? "present" : "deleted";
      if (isMove(step)) insert.run(position, number, step.from, step.kind, "moved", null, null);
      insert.run(position, number + 1, step.path, kindOf(step), outcome, shortLeft, encodeStep(step));
      for (const hash of blobsOf(step)) this.blobs.use(hash, isAuthor && hash === left && !copied?.has(hash));
    }
  }
}

/** Identifies this boot of the machine: by the kernel's boot id where there is one, and else by the boot time. */
function currentBoot(): string {
  try {
    return readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim();
  } catch {
    return String(Math.round(Date.now() - uptime() * SECOND));
  }
}
