import { randomInt } from "node:crypto";
import type { Caller } from "../../../base/caller.js";
import type { Clock } from "../../../base/clock.js";
import { BatonError } from "../../../base/errors.js";
import { shortHash } from "../../../base/hash.js";
import { pace } from "../../../base/pace.js";
import type { Store } from "../../../base/store/store.js";
import type { Mounts } from "../../workspace/mounts.js";
import { Contents } from "./contents.js";
import { Deposit } from "./deposit.js";
import { contentsOf, hashOf, isMove, kindOf, pathsOf, type Step } from "./steps.js";

const STEPS_AT_ONCE = 500;

export interface NewChange {
  readonly caller: Caller;
  readonly tool: string;
  readonly steps: readonly Step[];
  /** Set when the steps have happened already, by another hand than Baton's. */
  readonly captured?: boolean;
  readonly undoes?: number;
  /** The hashes of content that it only copies, which may be a person's. */
  readonly copied?: ReadonlySet<string>;
}

export interface Recorded {
  readonly position: number;
  readonly changeId: string;
}

/**
 * How far a change has come. A large one is `recording` at first. It is `applying` from the moment that it is journaled
 * whole, `applied` once its files are written, and settled, with no state at all, once they are flushed. After a failure
 * it is `reverting`. After a restart of the machine it is `replaying`, since it may have been acknowledged and yet be
 * missing from the disk.
 */
export type State = "recording" | "applying" | "applied" | "reverting" | "replaying";

export interface Unsettled {
  readonly position: number;
  readonly state: State;
  /** The stage under way. Those on the far side of it are flushed. */
  readonly stage: number;
  readonly time: number;
}

export const changeIdOf = (position: number, tag: string): string => `ch-${position}-${tag}`;

/** The durable record of changes. */
export class Journal {
  readonly contents: Contents;

  constructor(
    readonly store: Store,
    private readonly mounts: Mounts,
    private readonly clock: Clock,
  ) {
    this.contents = new Contents(store, clock);
  }

  deposit(): Deposit {
    return new Deposit(this.store, this.contents);
  }

  /** Writes the steps of a large change ahead, a few at a time. They count for nothing until `record` gets the result. */
  async begin(change: NewChange, deposit: Deposit): Promise<Recorded | undefined> {
    if (change.steps.length <= STEPS_AT_ONCE) return undefined;
    const begun = deposit.commitWith(() => this.insertChange(change, "recording"));
    for (let start = 0; start < change.steps.length; start += STEPS_AT_ONCE) {
      this.store.transaction(() => this.insertSteps(begun.position, change, start, start + STEPS_AT_ONCE));
      await pace();
    }
    return begun;
  }

  /** Call it within the commit of the deposit that holds the steps' content. */
  record(change: NewChange, begun?: Recorded): Recorded {
    const recorded = begun ?? this.insertChange(change, "applying");
    if (begun === undefined) this.insertSteps(recorded.position, change, 0, Infinity);
    else this.mark(recorded.position, "applying");
    if (change.captured) this.settle(recorded.position);
    return recorded;
  }

  steps(position: number): Step[] {
    return this.store
      .sql<{ step: string }>("SELECT step FROM change_steps WHERE position = ? AND step IS NOT NULL ORDER BY number")
      .all(position)
      .map(({ step }) => JSON.parse(step) as Step);
  }

  /** Without its mount, a change's path would be taken for one in the root. */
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

  /** The changes that a dead or failed holder of the lock left half done. To others, also those under way. */
  interrupted(): Unsettled[] {
    return this.store
      .sql<Unsettled>(
        `SELECT position, state, stage, time FROM unsettled_changes CROSS JOIN changes USING (position)
         WHERE state != 'applied' ORDER BY position`,
      )
      .all();
  }

  mark(position: number, state: State, stage = 0): void {
    this.store.sql("UPDATE unsettled_changes SET state = ?, stage = ? WHERE position = ?").run(state, stage, position);
  }

  settle(position: number): void {
    this.store.sql("DELETE FROM unsettled_changes WHERE position = ?").run(position);
  }

  /** Removes a change as if it had never been. */
  discard(position: number): void {
    this.store.transaction(() => {
      for (const hash of this.steps(position).flatMap(contentsOf)) this.contents.release(hash);
      this.store.sql("DELETE FROM changes WHERE position = ?").run(position);
    });
  }

  /** Gives a settled change other steps, whose content is stored already. */
  replaceSteps(position: number, change: NewChange): void {
    this.store.transaction(() => {
      for (const hash of this.steps(position).flatMap(contentsOf)) this.contents.release(hash);
      this.store.sql("DELETE FROM change_steps WHERE position = ?").run(position);
      this.insertSteps(position, change, 0, Infinity);
    });
  }

  position(): number {
    return this.store.sql<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'changes'").get()?.seq ?? 0;
  }

  private insertChange({ caller, tool, steps, captured = false, undoes }: NewChange, state: State): Recorded {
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
    this.store.sql("INSERT INTO unsettled_changes VALUES (?, ?, 0)").run(position, state);
    return { position, changeId: changeIdOf(position, tag) };
  }

  private insertSteps(
    position: number,
    { steps, captured, undoes, copied }: NewChange,
    start: number,
    end: number,
  ): void {
    // Putting a person's content back, or in a second place, does not make it Baton's to forget.
    const isAuthor = !captured && undoes === undefined;
    const insert = this.store.sql("INSERT INTO change_steps VALUES (?, ?, ?, ?, ?, ?, ?)");
    for (const [offset, step] of steps.slice(start, end).entries()) {
      const number = 2 * (start + offset);
      const left = isMove(step) ? step.hash : hashOf(step.after);
      const outcome = isMove(step) || step.after !== undefined ? "present" : "deleted";
      if (isMove(step)) insert.run(position, number, step.from, step.kind, "moved", null, null);
      insert.run(
        position,
        number + 1,
        step.path,
        kindOf(step),
        outcome,
        left ? shortHash(left) : null,
        JSON.stringify(step),
      );
      for (const hash of contentsOf(step)) this.contents.use(hash, isAuthor && hash === left && !copied?.has(hash));
    }
  }
}
