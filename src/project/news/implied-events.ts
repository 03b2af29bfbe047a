import { sha256, shortHash } from "../../base/hash.js";
import type { Board, Task } from "../board.js";
import type { Claim } from "../claims/claim-table.js";
import type { HandoffEvent, StoredEvent } from "../events.js";
import type { Directive, Question } from "../views.js";
import { describeQuestion, nameTask, oneLine, statusWords } from "../wording.js";

type ImpliedEvent = Omit<HandoffEvent, "time"> & Pick<StoredEvent, "only" | "key">;

/** Describes an event, given the keys that held before it. Undefined where there is nothing to tell. */
type Describe = (known: ReadonlySet<string>) => ImpliedEvent | undefined;
type Entry = readonly [key: string, describe: Describe];

const LONGEST_TEXT = 600;
/** What a task's holder is told of when it changes. */
const WATCHED = ["title", "details", "status", "files", "check", "dependsOn", "assignee", "needsReview"] as const;

const digest = (value: unknown): string => shortHash(sha256(JSON.stringify(value)));

export const directiveKey = ({ to, from, text }: Directive): string => digest([to, from, text]);

/** Someone's text on one line, with where to find the rest of a long one. */
function quoted(text: string, taskId?: string | null): string {
  const rest = ` (resume${taskId ? ` with taskId ${taskId}` : ""} has the rest)`;
  return oneLine(text, LONGEST_TEXT) + (text.length > LONGEST_TEXT ? rest : "");
}

/** Every event that a board implies, each under a key that stays the same for as long as the event holds true. */
export function impliedEvents(board: Board): Map<string, Describe> {
  const { checkpoints, decisions, state } = board.record;
  const events = new Map<string, Describe>();
  for (const { id, commit, author, summary, taskId } of checkpoints.content.rows) {
    const text = (): string => oneLine(`${id} by ${author}: ${summary}`, 300);
    // Two clones can each make a checkpoint of one id.
    events.set(`${id} ${commit.slice(0, 7)}`, () => ({ kind: "checkpoint", id, taskId, text: text() }));
  }
  for (const { id, title } of decisions.content.decisions) {
    events.set(id, () => ({ kind: "decision", id, text: oneLine(`${id}: ${title}`, 300) }));
  }
  for (const task of board.tasks) events.set(...statusEvent(task));
  for (const { taskId, agent } of board.liveClaims) {
    events.set(`${taskId} by ${agent}`, () => ({ kind: "claim", taskId, text: `${agent} claimed ${taskId}.` }));
  }
  for (const entry of [...board.claims.flatMap((claim) => holderEvents(board, claim)), ...questionEvents(board)])
    events.set(...entry);
  for (const directive of state.content.directives.filter(({ text }) => text !== "")) {
    const { section, to, from, text } = directive;
    // The heading holds the time, so repeating a directive makes a new event.
    events.set(digest([section?.heading.title, text]), () => ({
      kind: "directive",
      to,
      key: directiveKey(directive),
      text: `For ${to}${from === null ? "" : `, from ${from}`}: ${quoted(text)}`,
    }));
  }
  for (const task of board.ready) events.set(`${task.id} for ${task.assignee ?? ""}`, () => readyEvent(task));
  return events;
}

export function readyEvent(task: Task): ImpliedEvent {
  return { kind: "ready", taskId: task.id, text: `${nameTask(task)} is ready.` };
}

export function questionEvent(question: Question): ImpliedEvent {
  const { id, to, taskId } = question;
  return { kind: "question", id, to, taskId: taskId ?? undefined, text: quoted(describeQuestion(question)) };
}

function statusEvent(task: Task): Entry {
  const { id: taskId, status } = task;
  if (status !== "todo" && status !== "in_progress") {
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
}

/** What has happened to a task under its holder. All that it had when it was claimed came with the claim. */
function holderEvents(board: Board, claim: Claim): Entry[] {
  const { taskId, agent } = claim;
  const task = board.find(taskId);
  const heldBy = (holder: string): string => `${taskId} held by ${holder}`;
  const tell = (key: string, holder: string, text: () => string): Entry => [
    `${taskId} ${key}`,
    (known) => (known.has(heldBy(holder)) ? { kind: "task", taskId, only: [holder], text: text() } : undefined),
  ];
  const loss = (holder: string): Entry => tell(`left by ${holder}`, holder, () => `You no longer hold ${taskId}.`);
  if (claim.state === "ended" || task === undefined) return [loss(agent)];

  const former = claim.predecessors.at(-1)?.agent ?? agent;
  const shown = (value: Task[(typeof WATCHED)[number]]): string => quoted([value].flat().join(", ") || "none", taskId);
  return [
    [heldBy(agent), () => undefined],
    ...(former === agent ? [] : [loss(former)]),
    ...WATCHED.map((name) => {
      // The holder's own first checkpoint makes this step.
      const value = name === "status" && task.status === "todo" ? "in_progress" : task[name];
      return tell(`${name} ${digest(value)}`, agent, () => `Your task ${taskId} changed. ${name}: ${shown(value)}`);
    }),
    ...task.notes.map((note) =>
      tell(`note ${digest(note)}`, agent, () => {
        return `A note on your task ${taskId}${note.author === null ? "" : `, from ${note.author}`}: ${quoted(note.text, taskId)}`;
      }),
    ),
  ];
}

function questionEvents(board: Board): Entry[] {
  return board.questions.map((asked): Entry => {
    const { id, from, taskId, question, answer, answeredBy } = asked;
    if (answer === null) return [`${id} from ${from}`, () => questionEvent(asked)];
    const holder = board.liveClaimOn(taskId ?? "")?.agent;
    const text = (): string => `${id} (${oneLine(question, 60)}) was answered by ${answeredBy}: ${quoted(answer)}`;
    return [
      `${id} ${digest(answer)}`,
      () => ({ kind: "answer", id, taskId: taskId ?? undefined, only: [from, holder ?? from], text: text() }),
    ];
  });
}
