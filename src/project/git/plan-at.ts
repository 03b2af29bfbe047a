import { LIMITS } from "../../base/limits.js";
import { decodeText } from "../../base/text/encoding.js";
import type { Repository } from "../../git/repository.js";
import type { Markdown } from "../markdown/document.js";
import { PLAN_ARCHIVE } from "../record/archive.js";
import { parseRecordFile, type RecordFormat } from "../record/format.js";
import { PLAN_LOG } from "../record/plan-log.js";
import type { HandoffRecord } from "../record/record-files.js";
import type { TaskProperties } from "../record/task-item.js";

export interface CommittedPlan {
  /** By id, archived ones included. */
  readonly tasks: ReadonlyMap<string, TaskProperties>;
  readonly nextNumber: number;
}

/**
 * The plan as a commit has it. A file that is missing or cannot be read counts as empty.
 * @param known Another version of the record, whose unchanged parts need no parsing.
 */
export async function planAt(repository: Repository, commit: string, known?: HandoffRecord): Promise<CommittedPlan> {
  const read = async <Content>(format: RecordFormat<Content>, earlier?: Markdown): Promise<Content> => {
    const bytes = await repository.fileIn(commit, format.file, LIMITS.recordFileBytes);
    return (await parseRecordFile(format, (bytes && decodeText(bytes, {})?.text) ?? "", earlier)).content;
  };
  const [{ items, nextNumber }, archive] = await Promise.all([
    read(PLAN_LOG, known?.plan.doc),
    read(PLAN_ARCHIVE, known?.archive.doc),
  ]);
  const all = [...archive.tasks.values(), ...items];
  return { tasks: new Map(all.flatMap(({ line: { id }, properties }) => (id ? [[id, properties]] : []))), nextNumber };
}
