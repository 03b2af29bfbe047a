import { LIMITS } from "../../base/limits.js";
import { decodeText } from "../../base/text/encoding.js";
import type { Repository } from "../../git/repository.js";
import { PLAN_ARCHIVE } from "../record/archive.js";
import { parseRecordFile, type RecordFormat } from "../record/format.js";
import { PLAN_LOG } from "../record/plan-log.js";
import type { TaskProperties } from "../record/task-item.js";

export interface CommittedPlan {
  /** By id, archived ones included. */
  readonly tasks: ReadonlyMap<string, TaskProperties>;
  readonly nextNumber: number;
}

/** The plan as a commit has it. A file that is missing or cannot be read counts as empty. */
export async function planAt(repository: Repository, commit: string): Promise<CommittedPlan> {
  const read = async <Content>(format: RecordFormat<Content>): Promise<Content> => {
    const bytes = await repository.fileIn(commit, format.file, LIMITS.recordFileBytes);
    return (await parseRecordFile(format, (bytes && decodeText(bytes, {})?.text) ?? "")).content;
  };
  const [{ items, nextNumber }, archive] = await Promise.all([read(PLAN_LOG), read(PLAN_ARCHIVE)]);
  const all = [...archive.tasks.values(), ...items];
  return { tasks: new Map(all.flatMap(({ line: { id }, properties }) => (id ? [[id, properties]] : []))), nextNumber };
}
