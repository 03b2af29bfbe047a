import { randomInt } from "node:crypto";
import type { Caller } from "../../base/caller.js";
import type { Clock } from "../../base/clock.js";
import { BatonError } from "../../base/errors.js";
import { shortHash } from "../../base/hash.js";
import type { Store } from "../../store/store.js";
import type { Mounts } from "../../workspace/mounts.js";
import { mountOf } from "../names.js";
import { Contents } from "./contents.js";
import { Deposit } from "./deposit.js";
import { contentsOf, hashOf, isMove, kindOf, pathsOf, type Step } from "./steps.js";

export interface NewChange {
  readonly caller: Caller;
  readonly tool: string;
  readonly steps: readonly Step[];
  /** Set when the steps have happened already, by another hand than Baton's. */
  readonly captured?: boolean;
  readonly undoes?: number;
}

export interface Recorded {
  readonly position: number;
  readonly changeId: string;
}

/**
 * How far a change has come. It is `applying` from the moment that it is journaled, `applied` once its files are
 * written, and settled, with no state at all, once they are flushed. After a failure it is `reverting`. After a restart
 * of the machine it is `replaying`, since it may have been acknowledged and yet be missing from the disk.
 */
export type State = "applying" | "applied" | "reverting" | "replaying";

export interface Unsettled {
  readonly position: number;
  readonly state: State;
  /** The stage under way. Those on the far side of it are flushed. */
  readonly stage: number;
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

  /** Call it within the commit of the deposit that holds the steps' content. */
  record({ caller, tool, steps, captured = false, undoes }: NewChange): Recorded {
    const tag = randomInt(0x1000, 0x10000).toString(16);
    const mounts = new Set(steps.flatMap(pathsOf).map((path) => mountOf(this.mounts, path).name));
    mounts.delete("");
    const { lastInsertRowid: position } = this.store
      .sql("INSERT INTO changes (tag, time, principal, agent, tool, captured, mounts, undoes) VALUES (?,?,?,?,?,?,?,?)")
      .run(
        tag,
        this.clock.now(),
        caller.principal.name,
        caller.agent ?? null,
        tool,
        Number(captured),
        mounts.size === 0 ? null : JSON.stringify([...mounts]),
        undoes ?? null,
      );

    const insert = this.store.sql("INSERT INTO change_steps VALUES (?, ?, ?, ?, ?, ?, ?)");
    let number = 0;
    for (const step of steps) {
      const left = isMove(step) ? step.hash : hashOf(step.after);
      const outcome = isMove(step) || step.after !== undefined ? "present" : "deleted";
      if (isMove(step)) insert.run(position, number++, step.from, step.kind, "moved", null, null);
      insert.run(
        position,
        number++,
        step.path,
        kindOf(step),
        outcome,
        left ? shortHash(left) : null,
        JSON.stringify(step),
      );
      for (const hash of contentsOf(step)) this.contents.use(hash, !captured && hash === left);
    }
    if (!captured) this.store.sql("INSERT INTO unsettled_changes VALUES (?, 'applying', 0)").run(position);
    return { position, changeId: changeIdOf(position, tag) };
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
    const missing = (JSON.parse(row?.mounts ?? "[]") as string[]).find((name) => this.mounts.named(name).name === "");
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
      .sql<Unsettled>("SELECT * FROM unsettled_changes WHERE state != 'applied' ORDER BY position")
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

  position(): number {
    return this.store.sql<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'changes'").get()?.seq ?? 0;
  }
}
