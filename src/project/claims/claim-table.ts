import type { CallRecord } from "../../base/audit-event.js";
import type { Caller, Principal } from "../../base/caller.js";
import { type Clock, isUnexpired, SECOND } from "../../base/clock.js";
import { type Identity, identityOf, isSameAgent, mayBeSameAgent } from "../../base/identity.js";
import type { Store } from "../../base/store/store.js";

export interface Holder extends Identity {
  readonly agent: string;
  /** The journal's position when it went on to another task. What it wrote later is not this task's. */
  readonly until?: number | undefined;
}

/** Where things stood when work on a task began. */
export interface Origin {
  readonly commit: string | null;
  readonly branch: string | null;
  /** In the journal. */
  readonly position: number;
  /** By the system's clock, to compare with git's times. */
  readonly time: number;
}

export interface Claim extends Holder {
  readonly origin: Origin | undefined;
  readonly taskId: string;
  readonly sessionId: string | null;
  /** The holder has not yet used the label that it was given, so a call without one is probably its own. */
  readonly unlabelled: boolean;
  /** Whether its task was last seen to have an open question. */
  readonly isWaiting: boolean;
  readonly state: "live" | "lapsed" | "ended";
  readonly expires: number;
  readonly predecessors: readonly Holder[];
}

type ClaimRow = Omit<Claim, "unlabelled" | "isWaiting" | "predecessors" | "origin" | "until"> & {
  unlabelled: number;
  isWaiting: number;
  predecessors: string;
  origin: string | null;
  until: number | null;
};

const COLUMNS = `task_id AS taskId, principal, agent, session_id AS sessionId, unlabelled, is_waiting AS isWaiting, state,
  expires, predecessors, origin, until`;
const MOST_PREDECESSORS = 10;
/** Another process on the state folder, such as a command, may have a shorter LEASE_SECONDS than the one that gave a lease. */
const LONGEST_LEASE = "handoff.longestLease";
/** These revive no expired lease: a new chat that reuses a label calls them first, and must find the task free. */
const OPENING_TOOLS = new Set(["resume", "wait_for_handoff", "claim_task"]);

/** Whether a call comes from a claim's holder: by its label or, lacking one, by its session. */
export function isHolder(claim: Claim, caller: Caller): boolean {
  if (caller.agent !== undefined) return isSameAgent(claim, identityOf(caller));
  return claim.principal === caller.principal.name && claim.sessionId === caller.sessionId;
}

/** Also true for a call without a label, while the holder has not used the one that it was given. */
export function mayBeHolder(claim: Claim, caller: Caller): boolean {
  const isUnlabelled = claim.unlabelled && caller.agent === undefined && claim.principal === caller.principal.name;
  return isUnlabelled || isHolder(claim, caller);
}

/** Whether the caller is known to be someone other than the holder. */
export function isHeldByOther(claim: Claim, caller: Caller): boolean {
  return !mayBeSameAgent(claim, identityOf(caller));
}

/** Whether a claim ended with all its work committed, which is stored as an expiry of 0. */
export const endedCommitted = ({ state, expires }: Claim): boolean => state === "ended" && expires === 0;

/** The claims in the store. Take and end them under the write lock; renewing needs none. */
export class ClaimTable {
  /** By task, the last call that this process knew as its holder's only by the session. The audit cannot tell those apart. */
  private readonly unlabelledCalls = new Map<string, { readonly agent: string; readonly record: CallRecord }>();

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    readonly leaseMs: number,
  ) {}

  all(): Claim[] {
    return this.store.sql<ClaimRow>(`SELECT ${COLUMNS} FROM claims`).all().map(this.toClaim);
  }

  /** The claims stored as live. Some may have expired without yet being marked as lapsed. */
  live(): Claim[] {
    return this.store.sql<ClaimRow>(`SELECT ${COLUMNS} FROM claims WHERE state = 'live'`).all().map(this.toClaim);
  }

  unendedOf({ name }: Principal): Claim[] {
    const sql = `SELECT ${COLUMNS} FROM claims WHERE principal = ? AND state != 'ended'`;
    return this.store.sql<ClaimRow>(sql).all(name).map(this.toClaim);
  }

  take(taskId: string, caller: Caller, agent: string, previous: Claim | undefined): void {
    const earlier = previous
      ? [...previous.predecessors, { principal: previous.principal, agent: previous.agent, until: previous.until }]
      : [];
    this.store
      .sql(
        `INSERT INTO claims (task_id, principal, agent, session_id, unlabelled, state, expires, predecessors)
         VALUES (?1, ?2, ?3, ?4, ?5, 'live', ?6, ?7)
         ON CONFLICT DO UPDATE SET principal = ?2, agent = ?3, session_id = ?4, unlabelled = ?5, state = 'live',
           expires = ?6, predecessors = ?7, until = NULL, told_changes = NULL`,
      )
      .run(
        taskId,
        caller.principal.name,
        agent,
        caller.sessionId ?? null,
        caller.agent === undefined ? 1 : 0,
        this.leaseFrom(this.clock.now()),
        JSON.stringify(earlier.slice(-MOST_PREDECESSORS)),
      );
  }

  /** Notes in an earlier claim that one of its holders has gone on to another task. */
  noteMovedOn(claim: Claim, agent: Identity, position: number): void {
    const untilOf = (holder: Holder): number | undefined =>
      holder.until ?? (isSameAgent(holder, agent) ? position : undefined);
    if ([claim, ...claim.predecessors].every((holder) => untilOf(holder) === holder.until)) return;
    const predecessors = JSON.stringify(claim.predecessors.map((holder) => ({ ...holder, until: untilOf(holder) })));
    const sql = "UPDATE claims SET until = ?, predecessors = ? WHERE task_id = ?";
    this.store.sql(sql).run(untilOf(claim) ?? null, predecessors, claim.taskId);
  }

  end(taskId: string): void {
    this.store.sql("UPDATE claims SET state = 'ended' WHERE task_id = ?").run(taskId);
  }

  /** Notes that a checkpoint ended the claim, so that what is uncommitted later is not taken for its work. */
  noteCommitted(taskId: string): void {
    this.store.sql("UPDATE claims SET expires = 0 WHERE task_id = ? AND state = 'ended'").run(taskId);
  }

  forget(taskId: string): void {
    this.unlabelledCalls.delete(taskId);
    this.store.sql("DELETE FROM claims WHERE task_id = ?").run(taskId);
  }

  /** Does nothing if the claim was renewed since it was read. */
  lapse({ taskId, expires }: Claim): void {
    const sql = "UPDATE claims SET state = 'lapsed' WHERE task_id = ? AND expires = ? AND state = 'live'";
    this.store.sql(sql).run(taskId, expires);
  }

  /** @param activeAt When the holder was last known to be at work. */
  renew({ taskId, principal, agent }: Claim, activeAt: number): void {
    this.store
      .sql(
        `UPDATE claims SET state = 'live', expires = max(expires, ?)
         WHERE task_id = ? AND principal = ? AND agent = ? AND state != 'ended'`,
      )
      .run(this.leaseFrom(Math.floor(activeAt)), taskId, principal, agent);
  }

  /** A lease waits while its task has an open question, and runs anew from the answer. */
  noteWaiting(claim: Claim, isWaiting: boolean): void {
    this.renew(claim, this.clock.now());
    this.store.sql("UPDATE claims SET is_waiting = ? WHERE task_id = ?").run(Number(isWaiting), claim.taskId);
  }

  /** The changes to files that the holder has been told of. */
  toldChangesOf(taskId: string): string[] {
    const sql = "SELECT told_changes AS told FROM claims WHERE task_id = ?";
    return JSON.parse(this.store.sql<{ told: string | null }>(sql).get(taskId)?.told ?? "[]") as string[];
  }

  /** False if another call has told of some first. */
  replaceToldChanges(taskId: string, old: readonly string[], keys: readonly string[]): boolean {
    const sql = "UPDATE claims SET told_changes = ? WHERE task_id = ? AND coalesce(told_changes, '[]') = ?";
    return this.store.sql(sql).run(JSON.stringify(keys), taskId, JSON.stringify(old)).changes > 0;
  }

  /** Renews the caller's leases. It runs for every call, so it writes only when a lease gains a noticeable time. */
  renewFor(record: CallRecord): void {
    const { caller, tool } = record;
    const now = this.clock.now();
    const worthRenewing = now + this.leaseMs - Math.min(SECOND, this.leaseMs / 10);
    const rows = this.store
      .sql<ClaimRow>(
        `SELECT ${COLUMNS} FROM claims WHERE principal = ? AND state != 'ended' AND (expires NOT BETWEEN ? AND ? OR unlabelled)`,
      )
      .all(caller.principal.name, worthRenewing, now + this.leaseMs);
    for (const claim of rows.map(this.toClaim)) {
      if (!isHolder(claim, caller) || (claim.expires <= now && OPENING_TOOLS.has(tool))) continue;
      if (caller.agent === undefined) this.unlabelledCalls.set(claim.taskId, { agent: claim.agent, record });
      if (claim.expires < worthRenewing) this.renew(claim, now);
      if (claim.unlabelled && caller.agent !== undefined) {
        this.store
          .sql("UPDATE claims SET unlabelled = 0 WHERE task_id = ? AND agent = ?")
          .run(claim.taskId, claim.agent);
      }
    }
  }

  lastUnlabelledCallOf({ taskId, agent }: Claim): CallRecord | undefined {
    const last = this.unlabelledCalls.get(taskId);
    return last?.agent === agent ? last.record : undefined;
  }

  /** When a holder was last known to be at work, by a call or by a write to its files. */
  activeAt({ expires }: Claim): number {
    return Math.min(expires - this.leaseMs, this.clock.now());
  }

  /** A task's baseline: the fingerprints of the files that were uncommitted when work on it began. */
  baselineOf(taskId: string): Map<string, string> {
    const row = this.store.sql<{ found: string }>("SELECT found FROM claims WHERE task_id = ?").get(taskId);
    return new Map(Object.entries(JSON.parse(row?.found ?? "{}") as Record<string, string>));
  }

  setBaseline(taskId: string, fingerprints: ReadonlyMap<string, string>, origin: Origin): void {
    const json = JSON.stringify(Object.fromEntries(fingerprints));
    this.store
      .sql("UPDATE claims SET found = ?, origin = ? WHERE task_id = ?")
      .run(json, JSON.stringify(origin), taskId);
  }

  /** The end of a lease that begins at this time. */
  private leaseFrom(start: number): number {
    if (this.leaseMs > this.longestLease()) this.store.setMetadata(LONGEST_LEASE, String(this.leaseMs));
    return start + this.leaseMs;
  }

  private longestLease(): number {
    return Number(this.store.metadata(LONGEST_LEASE) ?? 0);
  }

  private readonly toClaim = (row: ClaimRow): Claim => ({
    ...row,
    expires: row.state === "ended" ? row.expires : this.correctedExpiry(row),
    unlabelled: row.unlabelled === 1,
    isWaiting: row.isWaiting === 1,
    predecessors: JSON.parse(row.predecessors) as Holder[],
    origin: row.origin === null ? undefined : (JSON.parse(row.origin) as Origin),
    until: row.until ?? undefined,
  });

  /** Ends now a lease that was given before the clock was set far back. The holder's next call renews it, like any other. */
  private correctedExpiry({ taskId, expires }: ClaimRow): number {
    const now = this.clock.now();
    if (expires <= now + this.leaseMs) return expires;
    if (isUnexpired(expires, Math.max(this.leaseMs, this.longestLease()), now)) return expires;
    this.store.sql("UPDATE claims SET expires = ? WHERE task_id = ? AND expires = ?").run(now, taskId, expires);
    return now;
  }
}
