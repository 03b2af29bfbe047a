import { setTimeout as sleep } from "node:timers/promises";
import type { Call, Caller } from "../../base/caller.js";
import { LIMITS } from "../../base/limits.js";
import { revoked } from "../../base/revocation.js";
import type { Board } from "../board.js";
import type { HandoffEvent } from "../events.js";
import { eventsFor, questionsFor } from "../news/audience.js";
import { questionEvent, readyEvent } from "../news/implied-events.js";
import { nextStep, reviewsFor } from "../next-step.js";
import type { BoardSnapshot, Project } from "../project.js";
import { timestamp } from "../record/ids.js";
import type { TaskSummary } from "../views.js";

export interface WaitResult {
  readonly events: readonly HandoffEvent[];
  readonly since: number;
  /** More events are waiting after `since`. */
  readonly truncated?: true;
  readonly next: string;
  readonly notes: readonly string[];
}

const POLL_MS = 200;
const MOST_EVENTS = 50;

/**
 * The calls that wait for events or work. Polling the files and the store is the one way to see every process and every
 * editor, also on a network disk. All waiting callers share one poll, and with none there is no polling.
 */
export class LongPolls {
  private nextSnapshot: Promise<BoardSnapshot> | undefined;
  private isClosing = false;

  constructor(private readonly project: Project) {}

  async forEvents({ caller, signal }: Call, after: number | undefined, timeoutMs: number): Promise<WaitResult> {
    const { project } = this;
    const deadline = performance.now() + timeoutMs;
    let { board, position } = await project.snapshot();
    const known = after ?? project.agents.readPositionOf(caller).event;
    const isForeign = known !== null && known > project.events.position();
    const notes = isForeign
      ? ["since is not from this server's record, so events before now may be missed. Call resume."]
      : [];
    if (known !== null && known < position - LIMITS.handoffEvents)
      notes.push("The oldest events are gone. Call resume.");
    const start = isForeign ? null : known;
    const reply = (events: HandoffEvent[], since: number, truncated?: true): WaitResult => {
      if (caller.principal.isRevoked?.()) throw revoked();
      project.store.ifRoom(() => {
        project.agents.noteSeen(caller, { event: since });
        project.news.noteShown(caller, start ?? 0, since);
      });
      return { events, since, truncated, next: nextStep(board, caller), notes };
    };

    // A caller with no read position must not sleep while there is work or news.
    const waiting = start === null ? await this.pending(board, caller, position) : [];
    if (waiting.length > 0) return reply(waiting, position);
    for (let since = start ?? position; ; { board, position } = await this.poll()) {
      signal.throwIfAborted();
      const all = position > since ? eventsFor(board, caller, project.events.between(since, position)) : [];
      const found = after === undefined && all.length > 0 ? project.news.withoutHeard(caller, all) : all;
      const news = found.filter(({ event }) => event.kind !== "claim");
      const events = news.slice(0, MOST_EVENTS).map(({ event }) => event);
      if (news.length > MOST_EVENTS) return reply(events, news[MOST_EVENTS - 1]?.position ?? since, true);
      since = Math.max(since, position);
      if (events.length > 0 || performance.now() >= deadline || this.isClosing) return reply(events, since);
    }
  }

  /** The first task that the caller could claim, or review. Undefined once the signal aborts. It renews no lease. */
  async forWork({ caller, signal }: Call, kind: "ready" | "review"): Promise<TaskSummary | undefined> {
    for (let { board } = await this.project.snapshot(); ; { board } = await this.poll()) {
      const [task] = kind === "ready" ? board.readyFor(caller) : reviewsFor(board, caller);
      if (task !== undefined) return board.summarise(task);
      if (signal.aborted || this.isClosing) return undefined;
    }
  }

  /** Makes every waiting call answer as if its time were up. */
  async close(): Promise<void> {
    this.isClosing = true;
    await Promise.allSettled([this.nextSnapshot]);
  }

  private async pending(board: Board, caller: Caller, position: number): Promise<HandoffEvent[]> {
    const time = timestamp(this.project.clock.now());
    const unheard = (await this.project.news.unheard(caller))
      .filter((stored) => stored.position <= position && stored.event.kind !== "question")
      .map(({ event }) => event);
    // A holder that waits does so for its answer, and not for a second task.
    const isAsking = board.openQuestionOn(board.heldBy(caller)?.taskId ?? "") !== undefined;
    const events = [
      ...unheard,
      ...questionsFor(board, caller).map(questionEvent),
      ...(isAsking ? [] : board.readyFor(caller).map(readyEvent)),
    ];
    return events.slice(0, MOST_EVENTS).map((event) => ({ time, ...event }));
  }

  /** The next look at the board, which all who ask before it share. */
  poll(): Promise<BoardSnapshot> {
    return (this.nextSnapshot ??= sleep(POLL_MS)
      .then(() => this.project.snapshot())
      .finally(() => (this.nextSnapshot = undefined)));
  }
}
