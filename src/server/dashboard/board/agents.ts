import { HOUR, isRecent } from "../../../base/clock.js";
import { foldName, identityKey } from "../../../base/identity.js";
import { DASHBOARD_LABEL } from "../../../base/labels.js";
import { Semaphore } from "../../../base/semaphore.js";
import { type Board, isActive } from "../../../project/board.js";
import type { Claim } from "../../../project/claims/claim-table.js";
import type { Project } from "../../../project/project.js";
import { BUILD } from "../../../project/runs/run-table.js";
import type { Audit } from "../../audit/audit.js";
import { type CallEntry, callEntry } from "../../audit/entries.js";
import type { BoardAgent } from "./api.js";

const MOST_AGENTS = 24;
const PAGE_CALLS = 1_000;

/** Signs the calls of `baton doctor`. */
export const DOCTOR_LABEL = "doctor";

const isBatons = ({ agent, role, principal }: CallEntry): boolean =>
  principal === BUILD.name || ([DASHBOARD_LABEL, DOCTOR_LABEL].includes(agent) && role === "owner");

/** Each agent's last call within the hour, however many others have called since. It reads each line of the audit once. */
export class LastCalls {
  private readonly calls = new Map<string, CallEntry>();
  /** By project, how many calls have been read. */
  private readonly counts = new Map<string | undefined, number>();
  private readonly reading = new Semaphore(1);
  private position = 0;

  constructor(private readonly audit: Audit) {}

  /** @param project As the audit names it. */
  async read(project: string | undefined, now: number): Promise<CallEntry[]> {
    await this.catchUp(now);
    return [...this.calls.values()].filter((call) => call.project === project);
  }

  /** A number that grows with each call in these projects, and with no other. */
  async countIn(projects: readonly (string | undefined)[], now: number): Promise<number> {
    await this.catchUp(now);
    return projects.reduce((sum, project) => sum + (this.counts.get(project) ?? 0), 0);
  }

  private catchUp(now: number): Promise<void> {
    const isFresh = ({ time }: CallEntry): boolean => isRecent(Date.parse(time), HOUR, now);
    return this.reading.run(async () => {
      const newest = new Map<string, CallEntry>();
      let { position } = this;
      for (let before: number | undefined, hasMore = true; hasMore;) {
        const page = await this.audit.recent({ after: this.position, before, limit: PAGE_CALLS });
        for (const call of page.calls) {
          const key = `${call.project ?? ""}\n${identityKey(call)}`;
          if (!isBatons(call) && !newest.has(key)) newest.set(key, call);
          this.counts.set(call.project, (this.counts.get(call.project) ?? 0) + 1);
        }
        position = Math.max(position, page.position);
        before = page.calls.at(-1)?.position;
        hasMore = page.truncated && page.calls.some(isFresh);
      }
      this.position = position;
      for (const [key, call] of newest) this.calls.set(key, call);
      for (const [key, call] of this.calls) if (!isFresh(call)) this.calls.delete(key);
    });
  }
}

/**
 * Those who hold a task, have left one, or called lately. Runs are shown apart. They are in the order of their names, so
 * that none jumps about.
 */
export function agentsOf(project: Project, board: Board, lastCalls: readonly CallEntry[]): BoardAgent[] {
  const calls = new Map(lastCalls.map((call) => [identityKey(call), call]));
  const isLeft = ({ state, taskId }: Claim): boolean =>
    state === "lapsed" && isActive(board.find(taskId) ?? { status: "dropped" });
  const claims = [...board.liveClaims, ...board.claims.filter(isLeft)].filter(
    ({ principal }) => principal !== BUILD.name,
  );
  // Models forget the label that a claim gave them, and the audit then signs their calls with their principal.
  const silent = claims.filter((claim) => claim.unlabelled && !calls.has(identityKey(claim)));
  const unlabelledKey = ({ principal }: Claim): string => identityKey({ principal, agent: principal });
  const landing = new Set(project.landings.queue.list().map(({ taskId }) => taskId));
  const askers = new Set(board.openQuestions.map(({ from }) => foldName(from)));

  function lastCallOf(claim: Claim): CallEntry | undefined {
    if (!silent.includes(claim)) return calls.get(identityKey(claim));
    const bySession = project.claims.lastUnlabelledCallOf(claim);
    if (bySession !== undefined) return callEntry(bySession);
    const isAlone = silent.filter(({ principal }) => principal === claim.principal).length === 1;
    return isAlone ? calls.get(unlabelledKey(claim)) : undefined;
  }

  const holders = claims.map((claim): BoardAgent => {
    const { id, title } = board.demand(claim.taskId);
    const lastCall = lastCallOf(claim);
    const isAsking = askers.has(foldName(claim.agent)) || claim.isWaiting;
    const state = claim.state === "lapsed" ? "stopped" : landing.has(id) ? "landing" : isAsking ? "asking" : "working";
    // A lease that waits for an answer is renewed without its holder.
    const times = [lastCall && Date.parse(lastCall.time), claim.isWaiting ? undefined : project.claims.activeAt(claim)];
    const known = times.filter((time) => time !== undefined);
    return {
      name: claim.agent,
      state,
      task: { id, title },
      lastCall,
      activeAt: known.length ? Math.max(...known) : undefined,
    };
  });
  const taken = new Set([...claims.map(identityKey), ...silent.map(unlabelledKey)]);
  const others = [...calls]
    .filter(([key]) => !taken.has(key))
    .map(([, lastCall]): BoardAgent => {
      const state = askers.has(foldName(lastCall.agent)) ? "asking" : "idle";
      return { name: lastCall.agent, state, lastCall, activeAt: Date.parse(lastCall.time) };
    })
    .toSorted((a, b) => (b.activeAt ?? 0) - (a.activeAt ?? 0));
  return [...holders, ...others].slice(0, MOST_AGENTS).toSorted((a, b) => a.name.localeCompare(b.name));
}
