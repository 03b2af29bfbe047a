import { type Call, type Caller, OWNER, signatureOf } from "../../base/caller.js";
import { BatonError, invalid } from "../../base/errors.js";
import { checkName, foldName } from "../../base/identity.js";
import { LIMITS } from "../../base/limits.js";
import { listSome, showName } from "../../base/wording.js";
import type { ChangeResult } from "../../files/changes/changes.js";
import { type Board, isOpen } from "../board.js";
import { addressMatcher, isForOwner } from "../claims/agents.js";
import { tidy } from "../markdown/escaping.js";
import { namesOf } from "../news/audience.js";
import { demandReach, demandWithinPaths } from "../path-limits.js";
import type { Project } from "../project.js";
import { PROJECT_STATE, reviseState } from "../record/project-state.js";
import type { QuestionChange } from "../record/questions.js";
import { revise } from "../record/record-files.js";
import { ownTask } from "../runs/rights.js";
import { oneLine } from "../wording.js";
import { meantTask } from "./checkpoint-task.js";
import { activeTaskOf, planWith } from "./task-rules.js";

export interface AskRequest {
  readonly question: string;
  readonly to: string;
  readonly taskId?: string;
  readonly options?: readonly string[];
}

export interface Asked {
  readonly id: string;
  readonly taskId: string | null;
  readonly notes: readonly string[];
}

export interface Answer {
  readonly id: string;
  readonly text: string;
}

export function ask(project: Project, call: Call, request: AskRequest): Promise<ChangeResult<Asked>> {
  const { caller } = call;
  // Nobody might ever hear what an unattended run asks another agent.
  const to =
    caller.principal.run || isForOwner(request.to.trim()) ? OWNER.name : checkName(request.to.replace(/^@/, ""), "to");
  const options = (request.options ?? []).map(tidy).filter(Boolean);
  return project.locked(call, async (board, held) => {
    const first = project.workingCopy.changes.recall<ChangeResult<Asked>>(call);
    if (first !== undefined) return first;
    const { run } = caller.principal;
    const named = run ? ownTask(board, caller, run, request.taskId) : meantTask(board, caller, request);
    const task = named === undefined ? undefined : board.demand(named);
    const claim = task && board.ownClaimOn(task.id, caller);
    if (task !== undefined && claim === undefined) demandReach(board, caller.principal, task);
    const by = project.signature({ ...call, caller: { ...caller, agent: claim?.agent ?? caller.agent } });
    demandRoomToAsk(board, by.author);

    const id = `Q${project.highestUsed("question") + 1}`;
    const taskId = task?.id ?? null;
    const change = { by, question: { id, to, taskId, question: tidy(request.question), options } };
    const state = await revise(board.record.state, (doc, content) =>
      reviseState(doc, content, { ...change, activeTask: activeTaskOf(board) }),
    );
    // An id that is not in the file yet would move to another task if a line were added above.
    const plan = task && task.item.line.id === undefined ? [await planWith(board, [])] : [];
    const assignees = board.tasks.map(({ assignee }) => assignee);
    const notes = [
      ...project.agents.unknownAddressNote(to, assignees),
      ...(task && isOpen(task) ? [`${taskId} is handed to nobody else until this is answered.`] : []),
    ];
    // An asker that is not known would get no news of the answer.
    project.agents.noteSeen(caller);
    return project.recordFiles.save(held, call, [state, ...plan], { id, taskId, notes });
  });
}

function demandRoomToAsk(board: Board, asker: string): void {
  const open = board.openQuestions.filter(({ from }) => foldName(from) === foldName(asker));
  if (open.length < LIMITS.openQuestions) return;
  throw new BatonError(
    "TOO_LARGE",
    `You have ${open.length} open questions, which is the limit: ${listSome(open.map(({ id }) => id))}.`,
    "Call wait_for_handoff. To withdraw one, answer it yourself with update_plan.",
  );
}

/** The answers as they are to be written, or the first reason to refuse them all. */
export function resolveAnswers(board: Board, caller: Caller, answers: readonly Answer[]): QuestionChange["answers"] {
  const { questions } = board.record.state.content;
  const byId = new Map(answers.map(({ id, text }) => [id.trim().replace(/^q?0*(?=\d)/i, "Q"), tidy(text)]));
  if (byId.size < answers.length) throw invalid("answers names one question twice.", "Give each one answer.");
  return [...byId].flatMap(([id, text]) => {
    const named = questions.filter(({ properties }) => properties.id === id);
    const [item = named.at(-1), other] = named.filter(({ properties }) => properties.answer === null);
    if (other !== undefined) {
      const message = `${id} is the id of more than one open question, as after a merge of two clones.`;
      throw new BatonError("CONFLICT", message, `Give one an unused number in ${PROJECT_STATE.file}, and call again.`);
    }
    if (item === undefined) {
      const open = listSome(board.openQuestions.map((question) => question.id)) || "none";
      throw new BatonError("NOT_FOUND", `There is no question ${showName(oneLine(id, 40))}.`, `Open: ${open}.`);
    }
    const { from, to, answer, answeredBy } = item.properties;
    if (answer === text) return [];
    if (answer !== null && !caller.isPerson && foldName(answeredBy ?? "") !== foldName(signatureOf(caller))) {
      const message = `${id} was already answered by ${answeredBy}: ${JSON.stringify(oneLine(answer, 200))}.`;
      throw new BatonError("CONFLICT", message, "To say more, add a note to the task or leave a directive.");
    }
    const isInvolved = namesOf(board, caller).has(foldName(from)) || (!isForOwner(to) && addressMatcher(caller)(to));
    if (!isInvolved)
      demandWithinPaths(caller.principal, PROJECT_STATE.file, "answer a question that is put to another");
    return { item, text };
  });
}
