import type { Caller, Principal } from "../base/caller.js";
import { BatonError } from "../base/errors.js";
import { DASHBOARD_LABEL } from "../base/labels.js";
import { revoked } from "../base/revocation.js";
import type { Store } from "../base/store/store.js";

const PAUSED_AT = "pausedAt";

/** Agents often hold the owner's token and choose their labels, so the mark is a symbol, which no request can carry. */
const IN_PERSON = Symbol("in person");

/** The owner at the dashboard, whom a pause does not stop. */
export function inPerson(principal: Principal): Caller {
  const marked = { ...principal, [IN_PERSON]: true };
  return { principal: marked, agent: DASHBOARD_LABEL, isPerson: true };
}

/** Stops all writes. Each write reads it from the store, so it holds at once in all processes and after a restart. */
export class Pause {
  constructor(private readonly store: Store) {}

  get since(): number | undefined {
    const time = this.store.metadata(PAUSED_AT);
    return time === undefined ? undefined : Number(time);
  }

  begin(now: number): Promise<void> {
    this.store.ensureMetadata(PAUSED_AT, () => String(now));
    return this.store.flush();
  }

  end(): Promise<void> {
    this.store.setMetadata(PAUSED_AT, undefined);
    return this.store.flush();
  }

  binds({ principal }: Caller): boolean {
    return !(IN_PERSON in principal) && this.since !== undefined;
  }

  /** Throws if this caller may not write now: for the pause, or because its credential ended after the call began. */
  check(caller: Caller): void {
    if (caller.principal.isRevoked?.()) throw revoked();
    if (!this.binds(caller)) return;
    throw new BatonError(
      "FORBIDDEN",
      "The owner has paused the workspace, so it is read-only for now.",
      `${caller.isPerson ? "Resume" : "Stop and tell the user. The owner resumes"} it in the dashboard, or with \`baton dashboard --resume\`.`,
      { retryable: true, details: { paused: true } },
    );
  }
}
