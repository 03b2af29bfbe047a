import type { Caller } from "../../base/caller.js";
import { type Clock, DAY } from "../../base/clock.js";
import { foldName } from "../../base/identity.js";
import { LIMITS } from "../../base/limits.js";
import type { Store } from "../../base/store/store.js";
import { labelStem } from "./labels.js";

/** How far an agent has read: in the handoff's events, and in the journal of changes. */
export interface Look {
  readonly event: number | null;
  readonly change: number | null;
}

const REMEMBERED_FOR = 30 * DAY;

const keyOf = ({ principal, agent = "" }: Caller): [string, string] => [principal.name, foldName(agent)];

/** The labels that agents have used lately. */
export class AgentTable {
  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  lastLook(caller: Caller): Look {
    const sql =
      "SELECT event_position AS event, change_position AS change FROM agents WHERE principal = ? AND agent = ?";
    return this.store.sql<Look>(sql).get(...keyOf(caller)) ?? { event: null, change: null };
  }

  note(caller: Caller, { event = null, change = null }: Partial<Look> = {}): void {
    const now = this.clock.now();
    this.store.transaction(() => {
      this.store.sql("DELETE FROM agents WHERE last_seen < ?").run(now - REMEMBERED_FOR);
      this.store
        .sql(
          `INSERT INTO agents VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET last_seen = ?3,
             event_position = coalesce(?4, event_position), change_position = coalesce(?5, change_position)`,
        )
        .run(...keyOf(caller), now, event, change);
    });
  }

  /** A numbered label that nobody goes by, not even an agent that is between two tasks. */
  freshLabel(caller: Caller, taken: readonly string[]): string {
    const known = this.store.sql<{ agent: string }>("SELECT agent FROM agents").all();
    const used = new Set([...known.map(({ agent }) => agent), ...taken.map(foldName)]);
    const stem = labelStem(caller).slice(0, LIMITS.nameCharacters - 7);
    let number = caller.agent === undefined ? 1 : 2;
    while (used.has(foldName(`${stem}-${number}`))) number++;
    return `${stem}-${number}`;
  }
}
