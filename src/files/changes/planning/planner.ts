import type { Call } from "../../../base/caller.js";
import { extend } from "../../../base/collections.js";
import type { Workspace } from "../../workspace/workspace.js";
import { type StaleWriteParts, StaleWrites } from "../conflicts/stale-writes.js";
import { Interference } from "../interference.js";
import { contentOfBytes } from "../journal/content.js";
import { isMove } from "../journal/steps.js";
import type { ChangeOptions, ChangeResult, Guard, PlannedChange, Preparer } from "../types.js";
import { WorkingDraft } from "./draft.js";
import type { FileBudget } from "./file-budget.js";
import { Overlay, type PlannedStep } from "./overlay.js";
import { checkLength } from "./refusals.js";
import type { SentText } from "./sent-text.js";
import { plannedFiles, summarise } from "./summary.js";
import type { Barrier } from "./tree.js";

export interface PlanOptions extends ChangeOptions {
  /** What the caller sent, where the change is its own edit. */
  readonly sent?: SentText;
}

/** One call of `apply`, with what its earlier attempts have learnt. */
export interface ChangeRequest<T = unknown> {
  readonly call: Call;
  readonly options: PlanOptions;
  readonly plan: (draft: WorkingDraft) => Promise<T>;
  mayRename: boolean;
  prepared?: Prepared;
}

interface Prepared {
  /** Identifies the steps that the preparers saw. */
  readonly fingerprint: string;
  readonly rewrites: ReadonlyMap<string, Uint8Array>;
  readonly notes: readonly string[];
}

/** A change that has passed every check, and is not journaled yet. */
export interface ProposedChange<T = unknown> {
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

  /** Runs the plan and the preparers before the lock is taken, so that their slow work is cached. */
  async planAhead(request: ChangeRequest): Promise<void> {
    const draft = this.draftFor(request);
    // Without the lock a plan may see half of another change. So a plan that fails here runs again under the lock,
    // unless it is a slow one.
    const planned = await request
      .plan(draft)
      .then(() => draft.overlay.steps())
      .catch((error: unknown) => {
        if (request.options.planAhead && !(error instanceof Interference)) throw error;
        return [];
      });
    if (planned.length > 0 && draft.undoes === undefined) await this.prepare(request, planned);
  }

  async propose<T>(request: ChangeRequest<T>, barrier?: Barrier): Promise<ProposedChange<T>> {
    const { budget, blobs, defaultEncoding } = this.parts;
    const draft = this.draftFor(request, barrier);
    const value = await request.plan(draft);
    let planned = await draft.overlay.steps();
    for (const { step } of planned) {
      const isNewPath = isMove(step) || step.before === undefined;
      if (isNewPath) checkLength(step.path, this.parts.workspace.mounts.hostPathOf(step.path));
    }
    const notes: string[] = [];
    const unformatted = new Map<string, PlannedStep>();

    // An undo must restore the exact bytes, and must stay possible whatever a hook or the budget says.
    const isOrdinary = planned.length > 0 && draft.undoes === undefined;
    if (isOrdinary && this.preparers.length > 0) {
      const prepared = await this.prepare(request, planned);
      for (const each of planned) if (prepared.rewrites.has(each.step.path)) unformatted.set(each.step.path, each);
      for (const [name, bytes] of prepared.rewrites) {
        const node = await draft.overlay.find(name);
        if (node?.kind === "file") await draft.replace(name, node, contentOfBytes(bytes));
      }
      planned = await draft.overlay.steps();
      notes.push(...prepared.notes);
    }

    const change = changeOf(request, planned);
    if (isOrdinary && budget !== undefined) {
      await barrier?.();
      budget.check(request.call.caller, change.files);
    }
    if (planned.length > 0) notes.push(...(await this.runGuards(change)));

    const { dryRun } = change;
    const { sent, withoutDiff } = request.options;
    const summary = await summarise(planned, {
      blobs,
      defaultEncoding,
      dryRun,
      sent,
      unformatted,
      withoutDiff,
      tree: draft.overlay,
    });
    const allNotes = [...draft.notes, ...draft.staleWrites.notes, ...notes, ...summary.notes];
    return { change, planned, draft, result: extend(summary, { changeId: null, notes: allNotes, dryRun, value }) };
  }

  /** Throws the first refusal, or returns the guards' notes. */
  async runGuards(change: PlannedChange): Promise<string[]> {
    const notes = [];
    for (const guard of this.guards) notes.push(...((await guard(change)) ?? []));
    return notes;
  }

  private draftFor({ call, options, mayRename }: ChangeRequest, barrier?: Barrier): WorkingDraft {
    const workspace = this.parts.workspace.as(call.caller.principal);
    const overlay = new Overlay(workspace.mounts, call.signal, barrier, mayRename);
    const staleWrites = new StaleWrites(this.parts, call.caller, overlay);
    return new WorkingDraft(workspace, overlay, staleWrites, options.force ?? false);
  }

  private async prepare(request: ChangeRequest, planned: readonly PlannedStep[]): Promise<Prepared> {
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

function changeOf({ call, options }: ChangeRequest, planned: readonly PlannedStep[]): PlannedChange {
  return { call, force: options.force ?? false, dryRun: options.dryRun ?? false, files: plannedFiles(planned) };
}
