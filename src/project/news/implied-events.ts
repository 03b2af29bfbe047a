// Every event that a board implies has a key, which stays the same for as long as the event holds true. What is new is
// what the last board lacked the key of.

import { digestOf } from "../../base/hash.js";
import { memoize } from "../../base/lazy.js";
import { type Board, isActive, type Task } from "../board.js";
import type { Claim } from "../claims/claim-table.js";
import type { HandoffEvent, StoredEvent } from "../events.js";
import type { CheckpointLog } from "../record/checkpoint-log.js";
import type { DecisionLog } from "../record/decision-log.js";
import { type DirectiveItem, PROJECT_STATE } from "../record/project-state.js";
import { BY_HAND } from "../record/questions.js";
import type { Checkpoint, Decision, Directive, Note, Question } from "../views.js";
import { describeQuestion, nameTask, oneLine, statusWords } from "../wording.js";

export interface ImpliedEvent extends Omit<HandoffEvent, "time">, Pick<StoredEvent, "only" | "key"> {
  /** Whether a person wrote it, even if that was during an agent's call. */
  readonly isByHand?: boolean;
}

/** Describes what there is to tell, given the keys that held before. */
type Describe = (known: KeySet) => ImpliedEvent | undefined;
type KeyedEvent = readonly [key: string, describe: Describe];
export type KeySet = Pick<ReadonlySet<string>, "has" | "keys">;
export type EventGroup = ReadonlyMap<string, Describe>;

const LONGEST_TEXT = 600;
/** What a task's holder is told of when it changes. */
const WATCHED = ["title", "details", "status", "files", "check", "dependsOn", "assignee", "needsReview"] as const;

const silent = (): undefined => undefined;

/** Keys that say enough for `endedEvent` to describe what has gone. */
const heldKey = (taskId: string, holder: string): string => `held\n${taskId}\n${holder}`;
const askedKey = ({ id, from }: Question, state: "open" | "answered"): string => `${state}\n${id}\n${from}`;
const directedKey = ({ to, isPersonal }: DirectiveItem): string =>
  `directed\n${to}\n${isPersonal ? "A person's" : "The agents'"}`;

export const directiveKey = ({ to, from, text }: Directive): string => digestOf([to, from, text]);

/** Someone's text on one line, with where to find the rest of a long one. */
function quoted(text: string, taskId?: string | null): string {
  const rest = ` (resume${taskId ? ` with taskId ${taskId}` : ""} has the rest)`;
  return oneLine(text, LONGEST_TEXT) + (text.length > LONGEST_TEXT ? rest : "");
}

const describeNote = (taskId: string, { author, text }: Note): string =>
  `A note on your task ${taskId}${author === null ? "" : `, from ${author}`}: ${quoted(text, taskId)}`;

/** In groups. One that follows from a version of a file alone is the same object for as long as that version lasts. */
export function impliedEvents(board: Board): Record<string, EventGroup> {
  return {
    checkpoints: checkpointEvents(board.record.checkpoints.content),
    decisions: decisionEvents(board.record.decisions.content),
    statuses: statusEvents(board.tasks),
    current: currentEvents(board),
  };
}

// Two clones can each make a checkpoint, a decision or a question of one id.
const checkpointEvent = memoize(({ id, commit, author, summary, taskId }: Checkpoint): KeyedEvent => [
  `${id} ${commit.slice(0, 7)}`,
  () => ({ kind: "checkpoint", id, taskId, text: oneLine(`${id} by ${author}: ${summary}`, 300) }),
]);
const decisionEvent = ({ id, title }: Decision): KeyedEvent => [
  `${id} ${title.slice(0, 20)}`,
  () => ({ kind: "decision", id, text: oneLine(`${id}: ${title}`, 300) }),
];
const checkpointEvents = memoize(({ rows }: CheckpointLog) => new Map(rows.map(checkpointEvent)));
const decisionEvents = memoize(({ decisions }: DecisionLog) => new Map(decisions.map(decisionEvent)));
const statusEvents = memoize((tasks: readonly Task[]) => new Map(tasks.map(statusEvent)));

function currentEvents(board: Board): EventGroup {
  const { state, plan } = board.record;
  const events = new Map<string, Describe>();
  for (const { taskId, agent } of board.liveClaims) {
    events.set(`${taskId} by ${agent}`, () => ({ kind: "claim", taskId, text: `${agent} claimed ${taskId}.` }));
  }
  const held = board.claims.filter((claim) => claim.state !== "ended");
  const aims = held.length === 0 ? "" : digestOf([state.content.goal, plan.content.blueprint]);
  for (const entry of [...held.flatMap((claim) => holderEvents(board, claim, aims)), ...questionEvents(board)])
    events.set(...entry);
  for (const directive of state.content.directives.filter(({ text }) => text !== "")) {
    const { section, to, from, text, isPersonal } = directive;
    events.set(directedKey(directive), silent);
    // The heading holds the time, so repeating a directive makes a new event.
    events.set(digestOf([section?.heading.title, text]), () => ({
      kind: "directive",
      to,
      key: directiveKey(directive),
      isByHand: isPersonal,
      text: `For ${to}${from === null ? "" : `, from ${from}`}: ${quoted(text)}`,
    }));
  }
  for (const task of board.ready) events.set(`${task.id} for ${task.assignee ?? ""}`, () => readyEvent(task));
  return events;
}

/** What there is to tell when one of the board's groups takes the place of the keys that it had before. */
export function eventsSince(known: KeySet, group: EventGroup, board: Board): ImpliedEvent[] {
  const events: (ImpliedEvent | undefined)[] = [];
  for (const [key, describe] of group) if (!known.has(key)) events.push(describe(known));
  for (const key of known.keys()) if (!group.has(key)) events.push(endedEvent(board, key));
  return events.filter((event) => event !== undefined);
}

/** What there is to tell of a key that no longer holds: the end of a claim, a question, an answer or a directive. */
function endedEvent(board: Board, key: string): ImpliedEvent | undefined {
  const [kind, subject = "", agent = ""] = key.split("\n");
  if (kind === "held") {
    const task = board.find(subject);
    const note = task?.notes.at(-1);
    const status = task === undefined || isActive(task) ? "" : `, which is ${statusWords(task.status)}`;
    const why =
      status !== "" && note !== undefined && note.author !== agent
        ? ` Its last note: ${quoted(note.text, subject)}`
        : "";
    return { kind: "task", taskId: subject, only: [agent], text: `You no longer hold ${subject}${status}.${why}` };
  }
  if (kind === "directed")
    return { kind: "directive", to: subject, text: `${agent} directive for ${subject} no longer holds.` };
  if (kind !== "open" && kind !== "answered") return undefined;
  const question = board.questions.find(({ id, from }) => id === subject && from === agent);
  const about = { kind: "answer", id: subject, only: [agent], isByHand: true } as const;
  if (kind === "answered" && question !== undefined)
    return { ...about, text: `The answer to ${subject} was taken back, so it is open again.` };
  if (kind === "open" && question === undefined)
    return { ...about, text: `${subject} is gone from ${PROJECT_STATE.file}, unanswered. Ask again if you need to.` };
  return undefined;
}

export function readyEvent(task: Task): ImpliedEvent {
  return { kind: "ready", taskId: task.id, text: `${nameTask(task)} is ready.` };
}

export function questionEvent(question: Question): ImpliedEvent {
  const { id, to, taskId } = question;
  return { kind: "question", id, to, taskId: taskId ?? undefined, text: quoted(describeQuestion(question)) };
}

const statusEvent = memoize((task: Task): KeyedEvent => {
  const { id: taskId, status } = task;
  if (!isActive(task)) {
    return [
      `${taskId} ${status}`,
      () => ({ kind: "status", taskId, text: `${nameTask(task)} is ${statusWords(status)}.` }),
    ];
  }
  return [
    `${taskId} open`,
    (known) =>
      ["review", "blocked", "done", "dropped"].some((former) => known.has(`${taskId} ${former}`))
        ? { kind: "reopened", taskId, text: `${nameTask(task)} is to do again.` }
        : { kind: "added", taskId, text: `${nameTask(task)} was added.` },
  ];
});

/** What has happened to a task under its holder. All that it had when it was claimed came with the claim. */
function holderEvents(board: Board, { taskId, agent }: Claim, aims: string): KeyedEvent[] {
  const task = board.find(taskId);
  if (task === undefined) return [];
  const tell = (key: string, text: () => string, isByHand = false): KeyedEvent => [
    `${taskId} ${key}`,
    (known) =>
      known.has(heldKey(taskId, agent)) ? { kind: "task", taskId, only: [agent], isByHand, text: text() } : undefined,
  ];
  const shown = (value: Task[(typeof WATCHED)[number]]): string => quoted([value].flat().join(", ") || "none", taskId);
  return [
    [heldKey(taskId, agent), silent],
    tell(`aims ${aims}`, () => "The goal or the blueprint has changed. Call resume."),
    ...WATCHED.map((name) => {
      // The holder's own first checkpoint takes it from todo to in progress.
      const value = name === "status" && isActive(task) ? "in_progress" : task[name];
      return tell(`${name} ${digestOf(value)}`, () => `Your task ${taskId} changed. ${name}: ${shown(value)}`);
    }),
    ...task.notes.map((note) => tell(`note ${digestOf(note)}`, () => describeNote(taskId, note), note.author === null)),
  ];
}

function questionEvents(board: Board): KeyedEvent[] {
  return board.questions.flatMap((asked): KeyedEvent[] => {
    const { id, from, taskId, question, answer, answeredBy } = asked;
    if (answer === null)
      return [
        [
          askedKey(asked, "open"),
          (known) => (known.has(askedKey(asked, "answered")) ? undefined : questionEvent(asked)),
        ],
      ];
    const only = [from, board.liveClaimOn(taskId ?? "")?.agent ?? from];
    const about = { id, taskId: taskId ?? undefined, only, isByHand: answeredBy === BY_HAND };
    const text = (): string => `${id} (${oneLine(question, 60)}) was answered by ${answeredBy}: ${quoted(answer)}`;
    return [
      [askedKey(asked, "answered"), silent],
      [`${id} ${digestOf(answer)}`, () => ({ kind: "answer", ...about, text: text() })],
    ];
  });
}
