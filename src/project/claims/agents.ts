import { cutToLength } from "../../base/budget.js";
import { type Caller, hasRole, OWNER, type Principal, ROLES } from "../../base/caller.js";
import { type Clock, DAY, isRecent } from "../../base/clock.js";
import { checkName, foldName } from "../../base/identity.js";
import { clientLabel } from "../../base/labels.js";
import { LIMITS } from "../../base/limits.js";
import { nearest } from "../../base/nearest.js";
import type { Store } from "../../base/store/store.js";

const ANYONE = /^(everyone|anyone|all|any)$/i;

export const isForOwner = (to: string): boolean => /^(the )?(owner|user|human|person)$/i.test(to);

/** `builder` from `laptop/builder`. A plan knows an agent by the label that it stated. */
const statedPart = (label: string): string => label.slice(label.lastIndexOf("/") + 1);

/** The names in an address such as "Agent 2 (Builder)" or "@builder". */
const namesIn = (address: string): string[] =>
  address.split(/[(),]/).map((part) => foldName(part.trim().replace(/^@/, "")));

/** Whether the role or the label suggests a planner or a reviewer. This only chooses advice, and grants nothing. */
export function isOverseer({ principal, agent = principal.name }: Caller): boolean {
  return principal.role === "planner" || /plan|review|architect/i.test(statedPart(agent));
}

export function isPlanner({ principal, agent = principal.name }: Caller): boolean {
  return principal.role === "planner" || /plan|architect/i.test(statedPart(agent));
}

export function callsItselfBuilder({ agent }: Caller): boolean {
  return agent !== undefined && foldName(familyOf(statedPart(agent))) === "builder";
}

/** `builder` from `builder-2`. */
function familyOf(label: string): string {
  return label.replace(/(?<=.)[-_ ]\d{1,6}$/, "");
}

/**
 * The prefix of the labels generated for a caller. Agents often share the owner's token, so for it that is `builder`.
 */
export function labelStem({ agent, principal }: Caller): string {
  return familyOf(agent ?? (principal.name === OWNER.name ? "builder" : principal.name));
}

/** Tells whether an assignee or a directive's address means this caller. */
export function addressMatcher(caller: Caller): (name: string | null) => boolean {
  const { agent, principal } = caller;
  if (principal.run) return namesMatcher([principal.run.agent, principal.run.job === "build" ? "builder" : "reviewer"]);
  const stem = labelStem(caller);
  // A label that only repeats the principal says nothing of the agent's job, so then the role does.
  const jobs = agent === undefined || stem === familyOf(principal.name) ? [principal.role] : [];
  if (jobs.length > 0 && hasRole(principal, "builder")) jobs.push("builder");
  const labels = [agent ?? stem, stem];
  return namesMatcher([...labels, ...labels.map(statedPart), principal.name, ...jobs]);
}

export function namesMatcher(given: readonly string[]): (name: string | null) => boolean {
  const names = new Set(given.map(foldName));
  return (name) => name === null || ANYONE.test(name) || namesIn(name).some((part) => names.has(part));
}

/** How far an agent has read: in the handoff's events, and in the journal of changes. */
export interface ReadPosition {
  readonly event: number | null;
  readonly change: number | null;
}

const REMEMBERED_FOR = 30 * DAY;

const keyOf = ({ principal, agent = "" }: Caller): [string, string] => [principal.name, foldName(agent)];

/** The labels that agents have used lately, and how far each has read. */
export class AgentTable {
  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  readPositionOf(caller: Caller): ReadPosition {
    const sql =
      "SELECT event_position AS event, change_position AS change FROM agents WHERE principal = ? AND agent = ?";
    return this.store.sql<ReadPosition>(sql).get(...keyOf(caller)) ?? { event: null, change: null };
  }

  noteSeen(caller: Caller, { event = null, change = null }: Partial<ReadPosition> = {}): void {
    const now = this.clock.now();
    this.store.transaction(() => {
      this.store.sql("DELETE FROM agents WHERE last_seen < ?").run(now - REMEMBERED_FOR);
      this.store
        .sql(
          `INSERT INTO agents VALUES (?1, ?2, ?3, ?4, ?5, (SELECT coalesce(max(position), 0) FROM handoff_events))
           ON CONFLICT DO UPDATE SET last_seen = ?3,
             event_position = coalesce(?4, event_position), change_position = coalesce(?5, change_position)`,
        )
        .run(...keyOf(caller), now, event, change);
    });
  }

  /** The last event that an agent's news has covered. Undefined for a caller that is not known. */
  heardPositionOf(caller: Caller): number | undefined {
    const sql = "SELECT heard_position AS heard FROM agents WHERE principal = ? AND agent = ?";
    return this.store.sql<{ heard: number }>(sql).get(...keyOf(caller))?.heard;
  }

  /** False if another call has moved the position first. */
  noteHeard(caller: Caller, from: number, to: number): boolean {
    const sql = "UPDATE agents SET heard_position = ? WHERE principal = ? AND agent = ? AND heard_position = ?";
    return this.store.sql(sql).run(to, ...keyOf(caller), from).changes > 0;
  }

  /**
   * The label that signs a call. A name belongs to the first principal that uses it, and any other signs with its own name
   * before it, so that two agents never pass for one.
   */
  labelFor(principal: Principal, stated: string): string {
    const plain = clientLabel(principal, checkName(stated, "agent")) ?? stated;
    const qualified = cutToLength(
      `${cutToLength(principal.name, LIMITS.nameCharacters / 2)}/${plain}`,
      LIMITS.nameCharacters,
    );
    const lastSeenAs = (agent: string): number | undefined =>
      this.store
        .sql<{ time: number }>("SELECT last_seen AS time FROM agents WHERE principal = ? AND agent = ?")
        .get(...keyOf({ principal, agent }))?.time;
    const known = [plain, qualified].find((agent) => lastSeenAs(agent) !== undefined);
    if (known !== undefined && isRecent(lastSeenAs(known) ?? 0, DAY, this.clock.now())) return known;

    const others = "SELECT 1 FROM agents WHERE principal != ?1 AND ?2 = iif(agent = '', fold_name(principal), agent)";
    const settle = (): string => {
      const isTaken = this.store.sql(others).get(...keyOf({ principal, agent: plain })) !== undefined;
      const agent = known ?? (isTaken ? qualified : plain);
      this.noteSeen({ principal, agent });
      return agent;
    };
    return this.store.ifRoom(() => this.store.transaction(settle)) ?? known ?? plain;
  }

  /** A warning about an address that means nobody who is known. */
  unknownAddressNote(address: string, assignees: readonly (string | null)[]): string[] {
    const rows = this.store.sql<{ principal: string; agent: string }>("SELECT principal, agent FROM agents").all();
    const labels = rows.flatMap(({ agent }) => [agent, statedPart(agent)]);
    const principals = rows.map(({ principal }) => foldName(principal));
    const planned = assignees.flatMap((assignee) => namesIn(assignee ?? ""));
    const known = new Set([
      ...ROLES,
      "reviewer",
      "everyone",
      ...labels.map(familyOf),
      ...labels,
      ...principals,
      ...planned,
    ]);
    known.delete("");
    if (ANYONE.test(address) || isForOwner(address) || namesIn(address).some((name) => known.has(name))) return [];
    const near = nearest(address, known);
    const guess = near === undefined ? "" : ` Did you mean ${JSON.stringify(near)}?`;
    return [`No agent is known as ${JSON.stringify(address)}, so nobody gets this until one uses that label.${guess}`];
  }

  /** The labels of a client's window, the one that it used last first. */
  labelsOf(windowId: string): string[] {
    const sql = "SELECT agent FROM windows WHERE window_id = ? ORDER BY rowid DESC";
    return this.store
      .sql<{ agent: string }>(sql)
      .all(windowId)
      .map(({ agent }) => agent);
  }

  belongsToWindow(label: string): boolean {
    return this.store.sql("SELECT 1 FROM windows WHERE agent = ?").get(foldName(label)) !== undefined;
  }

  noteUsedIn(windowId: string, caller: Caller): void {
    this.noteSeen(caller);
    this.store.sql("INSERT OR REPLACE INTO windows VALUES (?, ?, ?)").run(...keyOf(caller), windowId);
  }

  /** Notes the label under which a caller goes on. If the caller is a client's window, the label is that window's too. */
  noteRelabelled(caller: Caller, agent: string): void {
    this.noteSeen(caller);
    this.noteSeen({ ...caller, agent });
    this.store
      .sql("INSERT OR REPLACE INTO windows SELECT ?1, ?3, window_id FROM windows WHERE principal = ?1 AND agent = ?2")
      .run(...keyOf(caller), foldName(agent));
  }

  /** A numbered label that nobody uses, not even an agent that is between two tasks. */
  freshLabel(caller: Caller, taken: readonly string[]): string {
    const known = this.store.sql<{ agent: string }>("SELECT agent FROM agents").all();
    const used = new Set([...known.map(({ agent }) => agent), ...taken.map(foldName)]);
    const stem = labelStem(caller).slice(0, LIMITS.nameCharacters - 7);
    let number = caller.agent === undefined ? 1 : 2;
    while (used.has(foldName(`${stem}-${number}`))) number++;
    return `${stem}-${number}`;
  }
}
