import type { Call } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { showName } from "../../base/wording.js";
import type { ChangeResult } from "../../files/changes/changes.js";
import { tidy } from "../markdown/escaping.js";
import type { Project } from "../project.js";
import { addDecision } from "../record/decision-log.js";
import { serialId, serialIdIn } from "../record/ids.js";
import { revise } from "../record/record-files.js";
import type { Decision } from "../views.js";
import { shorten } from "../wording.js";

export interface DecisionRequest {
  readonly title: string;
  readonly context: string;
  readonly decision: string;
  readonly consequences?: string;
  readonly supersedes?: string;
}

export interface RecordedDecision {
  readonly id: string;
  readonly supersedes?: string;
}

export function recordDecision(
  project: Project,
  call: Call,
  request: DecisionRequest,
): Promise<ChangeResult<RecordedDecision>> {
  return project.locked(call, async ({ record }, held) => {
    const first = project.workingCopy.changes.recall<ChangeResult<RecordedDecision>>(call);
    if (first !== undefined) return first;
    const id = serialId("ADR", project.highestUsed("decision") + 1);
    const supersedes = request.supersedes
      ? decisionInForce(record.decisions.content.decisions, request.supersedes)
      : undefined;
    const decision = {
      id,
      title: tidy(request.title),
      context: tidy(request.context),
      decision: tidy(request.decision),
      consequences: tidy(request.consequences ?? ""),
      supersedes,
      by: project.signature(call),
    };
    const file = await revise(record.decisions, (doc, content) => addDecision(doc, content, decision));
    return project.recordFiles.save(held, call, [file], { id, supersedes });
  });
}

/** The id of a decision that is still in force. */
function decisionInForce(decisions: readonly Decision[], given: string): string {
  const id = serialIdIn("ADR", given);
  const [found, other] = decisions.filter((decision) => decision.id === id);
  if (found === undefined) {
    const message = `There is no decision ${showName(shorten(given, 40))}.`;
    throw new BatonError("NOT_FOUND", message, "supersedes takes one id from DECISIONS.md, such as ADR-001.");
  }
  if (other !== undefined) {
    const message = `${found.id} is the id of both "${shorten(found.title, 70)}" and "${shorten(other.title, 70)}".`;
    throw new BatonError("CONFLICT", message, "Give one of them an unused number in DECISIONS.md, and call again.");
  }
  if (found.supersededBy === null) return found.id;
  throw new BatonError(
    "CONFLICT",
    `${found.id} was already superseded by ${found.supersededBy}.`,
    `Read ${found.supersededBy} in DECISIONS.md, and supersede that one if you still mean to.`,
  );
}
