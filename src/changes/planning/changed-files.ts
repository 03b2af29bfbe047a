import { shortHash } from "../../base/hash.js";
import { hashOf, isMove, type Move, type Step, type Swap } from "../journal/steps.js";
import { ancestorsOf } from "../names.js";
import type { ChangedFile } from "../types/draft.js";
import type { PlannedFile } from "../types/plug-ins.js";

export function actionOf({ before, after }: Swap): PlannedFile["action"] {
  return before === undefined ? "created" : after === undefined ? "deleted" : "changed";
}

/** One entry a path, under the name and with the hash that the whole change leaves. */
export function changedFiles(steps: readonly Step[]): ChangedFile[] {
  const files = new Map<string, ChangedFile>();
  const pathsBelow = new Map<string, Set<string>>();

  function list(file: ChangedFile): void {
    files.set(file.path, file);
    for (const folder of ancestorsOf(file.path))
      pathsBelow.set(folder, (pathsBelow.get(folder) ?? new Set()).add(file.path));
  }

  function takeAlong({ from, path: to }: Move): void {
    for (const path of pathsBelow.get(from) ?? []) {
      const file = files.get(path);
      if (file === undefined || file.action === "deleted") continue;
      files.delete(path);
      list({ ...file, path: to + path.slice(from.length) });
    }
    pathsBelow.delete(from);
  }

  for (const step of steps) {
    const { path } = step;
    const full = isMove(step) ? step.hash : hashOf(step.after);
    const hash = full === undefined ? null : shortHash(full);
    const earlier = files.get(path);
    if (isMove(step)) {
      const { action, from = step.from } = files.get(step.from) ?? {};
      files.delete(step.from);
      list(action === "created" ? { path, hash, action } : { path, hash, action: "moved", from });
      takeAlong(step);
    } else if (earlier !== undefined && earlier.action !== "deleted" && step.after !== undefined) {
      list({ ...earlier, hash });
    } else {
      list({ path, hash, action: actionOf(step) });
    }
  }
  return [...files.values()];
}
