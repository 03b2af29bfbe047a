import { BatonError } from "../../base/errors.js";
import { listSome } from "../../base/wording.js";
import type { Draft, DraftPath } from "../changes/changes.js";
import type { CheckedPath } from "../workspace/checked-path.js";
import { describeGutting, type FormerSize, guarded, SIZEABLE_BYTES } from "./guards.js";

/** Compares each file's size before a call with its size after, so that it does not matter which edits shrank it. */
export class GuttingCheck {
  private readonly before = new Map<string, FormerSize & { readonly path: DraftPath }>();

  constructor(private readonly draft: Draft) {}

  /** Call it before a path is changed. Only the first call for a path counts. */
  async watch(path: CheckedPath, known?: FormerSize): Promise<void> {
    if (this.before.has(path.realRelative)) return;
    const size = known?.size ?? (await this.sizeOf(path)) ?? 0;
    const needsText = size > 0 && size < SIZEABLE_BYTES;
    const text = needsText ? (known?.text ?? (await this.textOf(path))) : undefined;
    this.before.set(path.realRelative, { path, size, text });
  }

  /** A moved file is judged under its new name, and whatever takes its old name is new. */
  moved(from: string, to: string): void {
    const former = this.before.get(from);
    if (former === undefined) return;
    this.before.set(from, { path: from, size: 0 });
    if (former.size >= (this.before.get(to)?.size ?? 0)) this.before.set(to, { ...former, path: to });
  }

  /** Warns of the gutted files, or refuses the change if `isStrict`. */
  async finish(isStrict: boolean): Promise<void> {
    if (this.draft.force) return;
    const gutted: string[] = [];
    for (const [name, former] of this.before) {
      const size = former.size === 0 ? undefined : await this.sizeOf(former.path);
      const gutting = size === undefined ? undefined : describeGutting(name, former, size);
      if (gutting !== undefined) gutted.push(gutting);
    }
    if (gutted.length === 0) return;
    const files = listSome(gutted);
    if (isStrict) throw guarded(`This would keep under a fifth of ${files}.`, "Replace only the part that changes.");
    this.draft.note(`This keeps under a fifth of ${files}. If you did not mean that, call undo with the changeId.`);
  }

  /** Undefined for what is no file. */
  private async sizeOf(path: DraftPath): Promise<number | undefined> {
    const entry = await this.draft.stat(path, { followLink: false }).catch(unlessRefused);
    return entry?.kind === "file" ? entry.size : undefined;
  }

  private async textOf(path: CheckedPath): Promise<string | undefined> {
    return (await this.draft.read(path).catch(unlessRefused))?.bytes.toString("latin1");
  }
}

/** Whether a pipe or an unreadable file may be changed is for the edit itself to say. */
function unlessRefused(error: unknown): undefined {
  if (error instanceof BatonError) return undefined;
  throw error;
}
