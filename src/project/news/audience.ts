import { type Caller, signatureOf } from "../../base/caller.js";
import { foldName, identityOf, isSameAgent } from "../../base/identity.js";
import type { Board } from "../board.js";
import { addressMatcher, callsItselfBuilder, isForOwner, isOverseer } from "../claims/agents.js";
import { mayBeHolder } from "../claims/claim-table.js";
import type { StoredEvent } from "../events.js";
import type { Question } from "../views.js";
import { directiveKey } from "./implied-events.js";

/** The names that a caller goes by: its signature, and the label of a claim that it holds without sending that. */
export function namesOf(board: Board, caller: Caller): Set<string> {
  const labels = board.claims.filter((claim) => mayBeHolder(claim, caller)).map(({ agent }) => agent);
  return new Set([signatureOf(caller), ...labels].map(foldName));
}

function builds(board: Board, caller: Caller): boolean {
  if (isOverseer(caller)) return false;
  return callsItselfBuilder(caller) || caller.principal.role === "builder" || board.heldBy(caller) !== undefined;
}

/** The open questions that a caller should answer. Those for the owner go to whoever may be talking with the owner. */
export function questionsFor(board: Board, caller: Caller): Question[] {
  if (caller.principal.run) return [];
  const isAddressed = addressMatcher(caller);
  const isAsker = ({ from }: Question): boolean =>
    caller.agent !== undefined && foldName(from) === foldName(caller.agent);
  return board.openQuestions.filter(
    (question) => !isAsker(question) && (isForOwner(question.to) ? !builds(board, caller) : isAddressed(question.to)),
  );
}

/** The events that concern a caller and still hold: not its own doings, nor what is meant for others. */
export function eventsFor(board: Board, caller: Caller, events: readonly StoredEvent[]): StoredEvent[] {
  const names = namesOf(board, caller);
  const isAddressed = addressMatcher(caller);
  const held = board.heldBy(caller);
  const directives = new Set(board.directivesFor(caller, held && board.find(held.taskId)).map(directiveKey));
  const questions = new Set(questionsFor(board, caller).map(({ id }) => id));
  const ready = new Set(board.readyFor(caller).map(({ id }) => id));
  const madeReady = new Set(events.flatMap(({ event }) => (event.kind === "ready" && event.taskId) || []));

  return events.filter(({ event: { kind, id = "", taskId = "", to }, by, only, key }) => {
    if (kind === "ready") return ready.delete(taskId);
    if (by !== undefined && isSameAgent(by, identityOf(caller))) return false;
    if (only !== undefined) return only.some((name) => names.has(foldName(name)));
    if (kind === "directive") return key === undefined ? isAddressed(to ?? null) : directives.delete(key);
    if (kind === "question") return questions.delete(id);
    if (kind !== "added" && kind !== "reopened") return true;
    return !(ready.has(taskId) && madeReady.has(taskId)) && (kind === "reopened" || !builds(board, caller));
  });
}
