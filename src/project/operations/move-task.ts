import { isDeepStrictEqual } from "node:util";
import { BatonError } from "../../base/errors.js";
import type { Board } from "../board.js";
import { dedent, isBlank, linesOf } from "../markdown/document.js";
import { Revision } from "../markdown/revision.js";
import type { PlanLog } from "../record/plan-log.js";
import { revise, type RevisedFile } from "../record/record-files.js";

export interface TaskMove {
  readonly id: string;
  readonly before: string;
}

const propertiesById = ({ items }: PlanLog): Map<string | undefined, unknown> =>
  new Map(items.map(({ line, properties }) => [line.id, properties]));

/**
 * The plan with a task's lines above another's, which decides between tasks of one priority.
 * @param board With every task's id in the file.
 */
export async function planWithMove(board: Board, { id, before }: TaskMove): Promise<RevisedFile<PlanLog>> {
  const [moved, target] = [board.demand(id), board.demand(before)];
  const [from, to] = [moved.item.block, target.item.block];
  const refusal = new BatonError(
    "CONFLICT",
    `${moved.id} cannot be put before ${target.id}, because of how the plan's Markdown holds them.`,
    "Give it a higher priority, or move its lines in the file.",
  );
  if (moved === target || !board.isInPlan(moved.id) || !board.isInPlan(target.id)) throw refusal;

  const plan = await revise(board.record.plan, (doc) => {
    const [old = "", indent = ""] = [from, to].map(({ start }) => /^[ \t]*/.exec(doc.lines[start] ?? "")?.[0]);
    const revision = new Revision(doc);
    const lines = linesOf(doc, from).map((line) => (isBlank(line) ? line : indent + dedent(line, old)));
    revision.insert(to.start, lines);
    revision.replace(from, []);
    return revision.toText();
  });
  if (!isDeepStrictEqual(propertiesById(plan.content), propertiesById(board.record.plan.content))) throw refusal;
  return plan;
}
