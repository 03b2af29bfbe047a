import { setTimeout as sleep } from "node:timers/promises";
import type { Call, Caller } from "../../base/caller.js";
import { identityOf, isSameAgent } from "../../base/identity.js";
import { LIMITS } from "../../base/limits.js";
import { timestamp } from "../artifacts/format.js";
import type { Board } from "../board.js";
import { addressee } from "../claims/labels.js";
import type { HandoffEvent, StoredEvent } from "../events.js";
import { nextStep, reviewsFor } from "../next-step.js";
import type { Project } from "../project.js";
import type { TaskSummary } from "../views.js";
import { nameTask } from "../wording.js";

export interface WaitRequest {
  readonly since?: number;
  readonly timeoutMs: number;
}

export interface Waited {
  readonly events: readonly HandoffEvent[];
  readonly since: number;
  /** More events are waiting after `since`. */
  readonly truncated?: true;
  readonly next: string;
  readonly notes: readonly string[];
}

type Look = Awaited<ReturnType<Project["look"]>>;

const POLL_MS = 200;
const MOST_EVENTS = 50;

/** The events that concern a caller: not their own doings, others' directives, or a task that is not theirs to take. */
export function concerning(board: Board, caller: Caller, events: readonly StoredEvent[]): StoredEvent[] {
  const isMeant = addressee(caller);
  const ready = new Set(board.readyFor(caller).map(({ id }) => id));
  return events.filter(({ event: { kind, taskId = "", to = null }, by }) => {
    if (kind === "ready") return ready.delete(taskId);
    return isMeant(to) && (by === undefined || !isSameAgent(by, identityOf(caller)));
  });
}

/**
 * Long polls. Looking at the files and the store is the one way that sees every process and every editor, also on a
 * network disk. However many callers wait, they share one look, and with none there is no looking.
 */
export class Waiting {
  private nextLook: Promise<Look> | undefined;
  private isClosing = false;

  constructor(private readonly project: Project) {}

  async forEvents({ caller, signal }: Call, request: WaitRequest): Promise<Waited> {
    const { project } = this;
    const deadline = performance.now() + request.timeoutMs;
    let { board, position } = await project.look();
    const known = request.since ?? project.agents.lastLook(caller).event;
    const isForeign = known !== null && known > project.events.position();
    const notes = isForeign
      ? ["since is not from this server's record, so events before now may be missed. Call resume."]
      : [];
    if (known !== null && known < position - LIMITS.handoffEvents)
      notes.push("The oldest events are gone. Call resume.");
    const reply = (events: HandoffEvent[], since: number, truncated?: true): Waited => {
      project.agents.note(caller, { event: since });
      return { events, since, truncated, next: nextStep(board, caller), notes };
    };

    // A caller who has never looked must not sleep while there is work.
    const waiting = known === null || isForeign ? this.readyNow(board, caller) : [];
    if (waiting.length > 0) return reply(waiting, position);
    for (let since = known === null || isForeign ? position : known; ; { board, position } = await this.look()) {
      signal.throwIfAborted();
      const found = concerning(board, caller, project.events.between(since, position));
      const news = found.filter(({ event }) => event.kind !== "claim");
      const events = news.slice(0, MOST_EVENTS).map(({ event }) => event);
      if (news.length > MOST_EVENTS) return reply(events, news[MOST_EVENTS - 1]?.position ?? since, true);
      since = Math.max(since, position);
      if (events.length > 0 || performance.now() >= deadline || this.isClosing) return reply(events, since);
    }
  }

  /** The first task that the caller could claim, or review. Undefined once the signal aborts. It renews no lease. */
  async forWork({ caller, signal }: Call, kind: "ready" | "review"): Promise<TaskSummary | undefined> {
    for (let { board } = await this.project.look(); ; { board } = await this.look()) {
      const [task] = kind === "ready" ? board.readyFor(caller) : reviewsFor(board, caller);
      if (task !== undefined) return board.summarise(task);
      if (signal.aborted || this.isClosing) return undefined;
    }
  }

  /** Every poll answers as if its time were up. */
  async close(): Promise<void> {
    this.isClosing = true;
    await Promise.allSettled([this.nextLook]);
  }

  private readyNow(board: Board, caller: Caller): HandoffEvent[] {
    const time = timestamp(this.project.clock.now());
    const tasks = board.readyFor(caller).slice(0, MOST_EVENTS);
    return tasks.map((task) => ({ kind: "ready", taskId: task.id, text: `${nameTask(task)} is ready.`, time }));
  }

  private look(): Promise<Look> {
    return (this.nextLook ??= sleep(POLL_MS)
      .then(() => this.project.look())
      .finally(() => (this.nextLook = undefined)));
  }
}
