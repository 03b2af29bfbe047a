import type { Call } from "../../../base/caller.js";
import type { Workspace } from "../../workspace/workspace.js";
import { Interference } from "../interference.js";
import { contentOfBytes } from "../journal/content.js";
import { isMove } from "../journal/steps.js";
import { type StaleWriteParts, StaleWrites } from "../memory/stale-writes.js";
import type { ChangeOptions, ChangeResult } from "../types/draft.js";
import type { Guard, PlannedChange, Preparer } from "../types/plug-ins.js";
import { WorkingDraft } from "./draft.js";
import type { FileBudget } from "./file-budget.js";
import { checkLength } from "./path-length.js";
import { type PlannedStep, Sketch } from "./sketch.js";
import { plannedFiles, summarise } from "./summary.js";
import { type Barrier, Tree } from "./tree.js";

/** One call of `apply`, with what its earlier attempts have learnt. */
export interface Request<T = unknown> {
  readonly call: Call;
  readonly options: ChangeOptions;
  readonly plan: (draft: WorkingDraft) => Promise<T>;
  mayRename: boolean;
  prepared?: Prepared;
}

interface Prepared {
  /** The plan that it was made for. */
  readonly fingerprint: string;
  readonly rewrites: ReadonlyMap<string, Uint8Array>;
  readonly notes: readonly string[];
}

/** A change that has passed every check, and is not journaled yet. */
export interface Proposal<T = unknown> {
  readonly change: PlannedChange;
  readonly planned: readonly PlannedStep[];
  readonly draft: WorkingDraft;
  readonly result: ChangeResult<T>;
}

interface PlannerParts extends StaleWriteParts {
  readonly workspace: Workspace;
  readonly budget?: FileBudget;
}

/** Turns a request into steps, in memory. */
export class Planner {
  readonly guards: Guard[] = [];
  readonly preparers: Preparer[] = [];

  constructor(private readonly parts: PlannerParts) {}

  /** Does the preparers' slow work ahead of the lock. */
  async rehearse(request: Request): Promise<void> {
    const draft = this.draftFor(request);
    // Without the lock a plan may see half of another change, so it gets its chance under the lock too, unless it is a slow one.
    const planned = await request
      .plan(draft)
      .then(() => draft.sketch.finish())
      .catch((error: unknown) => {
        if (request.options.planAhead && !(error instanceof Interference)) throw error;
        return [];
      });
    if (planned.length > 0 && draft.undoes === undefined) await this.prepare(request, planned);
  }

  async propose<T>(request: Request<T>, barrier?: Barrier): Promise<Proposal<T>> {
    const { budget, contents, defaultEncoding } = this.parts;
    const draft = this.draftFor(request, barrier);
    const value = await request.plan(draft);
    let planned = await draft.sketch.finish();
    for (const { step } of planned) {
      const isNewPath = isMove(step) || step.before === undefined;
      if (isNewPath) checkLength(step.path, this.parts.workspace.mounts.hostPathOf(step.path));
    }
    const notes: string[] = [];

    // An undo must give back the very bytes, and must stay possible whatever a hook or the budget says.
    const isOrdinary = planned.length > 0 && draft.undoes === undefined;
    if (isOrdinary && this.preparers.length > 0) {
      const prepared = await this.prepare(request, planned);
      for (const [name, bytes] of prepared.rewrites) {
        const node = await draft.sketch.tree.find(name);
        if (node?.kind === "file") await draft.replace(name, node, contentOfBytes(bytes));
      }
      planned = await draft.sketch.finish();
      notes.push(...prepared.notes);
    }

    const change = changeOf(request, planned);
    if (isOrdinary && budget !== undefined) {
      await barrier?.();
      budget.check(request.call.caller, change.files);
    }
    for (const guard of planned.length > 0 ? this.guards : []) notes.push(...((await guard(change)) ?? []));

    const summary = await summarise(planned, {
      defaultEncoding,
      dryRun: change.dryRun,
      open: (hash) => contents.open(hash),
      tree: draft.sketch.tree,
    });
    const allNotes = [...draft.notes, ...draft.staleWrites.notes, ...notes, ...summary.notes];
    return {
      change,
      planned,
      draft,
      result: { ...summary, changeId: null, notes: allNotes, dryRun: change.dryRun, value },
    };
  }

  private draftFor({ call, options, mayRename }: Request, barrier?: Barrier): WorkingDraft {
    const workspace = this.parts.workspace.as(call.caller.principal);
    const tree = new Tree(workspace.mounts, call.signal, barrier);
    const staleWrites = new StaleWrites(this.parts, call.caller, tree);
    return new WorkingDraft(workspace, new Sketch(tree, mayRename), staleWrites, options.force ?? false);
  }

  private async prepare(request: Request, planned: readonly PlannedStep[]): Promise<Prepared> {
    const fingerprint = JSON.stringify(planned.map(({ step }) => step));
    if (request.prepared?.fingerprint === fingerprint) return request.prepared;
    let change = changeOf(request, planned);
    const written = new Set(change.files.filter(({ after }) => after).map(({ path }) => path));
    const rewrites = new Map<string, Buffer>();
    const notes: string[] = [];
    for (const preparer of this.preparers) {
      const preparation = await preparer(change);
      notes.push(...(preparation?.notes ?? []));
      for (const [path, bytes] of preparation?.rewrites ?? [])
        if (written.has(path)) rewrites.set(path, Buffer.from(bytes));
      change = {
        ...change,
        files: change.files.map((file) => ({ ...file, after: file.after && (rewrites.get(file.path) ?? file.after) })),
      };
    }
    return (request.prepared = { fingerprint, rewrites, notes });
  }
}

function changeOf({ call, options }: Request, planned: readonly PlannedStep[]): PlannedChange {
  return { call, force: options.force ?? false, dryRun: options.dryRun ?? false, files: plannedFiles(planned) };
}
