import type { Call } from "../../base/caller.js";
import { extend } from "../../base/collections.js";
import { BatonError } from "../../base/errors.js";
import { lazyImport } from "../../base/lazy.js";
import { LIMITS } from "../../base/limits.js";
import { pace } from "../../base/pace.js";
import { count } from "../../base/wording.js";
import type { ChangeOptions, ChangeResult, Changes, Draft } from "../changes/changes.js";
import type { PlanOptions } from "../changes/planning/planner.js";
import { tooManyFiles } from "../changes/planning/refusals.js";
import { SentText } from "../changes/planning/sent-text.js";
import type { Search } from "../search/search.js";
import type { CheckedPath } from "../workspace/checked-path.js";
import type { Workspace } from "../workspace/workspace.js";
import { Failures } from "./failures.js";
import { GuttingCheck } from "./gutting.js";
import { OpenTexts } from "./open-texts.js";
import { asEdit, cutsOf, type Edit, type GivenEdit, textsOf, type TransferEdit } from "./operations.js";
import { planEdit } from "./plan-edit.js";
import { planTransfers } from "./plan-transfers.js";
import { EditReport } from "./report.js";
import { isSlow, SlowWork } from "./slow-work.js";

const loadPatching = lazyImport(() =>
  Promise.all([import("../../base/text/patch/parse-patch.js"), import("./plan-patch.js")]),
);

export interface EditParts {
  readonly workspace: Workspace;
  readonly changes: Changes;
  readonly search: Search;
  readonly settings: { readonly defaultEncoding?: string | undefined; readonly strictEdits: boolean };
}

/** What one run of a plan works with. A plan may run several times in one call. */
export interface EditContext extends Omit<EditParts, "changes"> {
  readonly call: Call;
  /** With the caller's rights. */
  readonly workspace: Workspace;
  readonly draft: Draft;
  readonly texts: OpenTexts;
  readonly report: EditReport;
  readonly failures: Failures;

  /** Shared by all the runs of a call. */
  readonly slow: SlowWork;
  /** The files that earlier edits of the run made, and whether any moved or copied a folder. */
  readonly arrivals: { readonly files: Set<CheckedPath>; folder: boolean };
}

/** `replacements` counts the matches that `replace` and `regex` edits changed. */
export type EditResult = ChangeResult<{ readonly replacements: number }>;

/** Turns what callers ask for into changes. Each call is applied whole or not at all. */
export class Edits {
  constructor(private readonly parts: EditParts) {}

  one(call: Call, edit: Edit, options: ChangeOptions): Promise<EditResult> {
    return this.apply(call, options, [edit], (context) => planEdit(edit, 1, context));
  }

  /** As `one`, but the source may be a glob. */
  transfer(call: Call, edit: TransferEdit, options: ChangeOptions): Promise<EditResult> {
    return this.apply(call, options, [edit], (context) => planTransfers(edit, context));
  }

  /** A failure names every edit that failed. */
  async many(call: Call, given: readonly GivenEdit[], options: ChangeOptions): Promise<EditResult> {
    if (given.length > LIMITS.editsPerCall) {
      const message = `One call takes at most ${count(LIMITS.editsPerCall, "edit")}.`;
      throw new BatonError("TOO_LARGE", message, "Split them over several calls.");
    }
    const checked = given.map(asEdit);
    const edits = checked.filter((edit): edit is Edit => !(edit instanceof BatonError));
    // The draft counts files too, but only as it plans them, which it does under the write lock.
    const written = new Set(edits.flatMap((edit) => (edit.op === "write" ? [edit.path] : [])));
    if (written.size > LIMITS.transactionFiles) throw tooManyFiles();
    return this.apply(call, options, edits, async (context) => {
      for (const [index, edit] of checked.entries()) {
        await pace(call.signal);
        await context.failures.attempt({ edit: index + 1, label: `Edit ${index + 1} (${given[index]?.op})` }, () =>
          edit instanceof BatonError ? Promise.reject(edit) : planEdit(edit, index + 1, context),
        );
      }
    });
  }

  async patch(call: Call, patch: string, options: ChangeOptions & { encoding?: string }): Promise<EditResult> {
    const [{ parsePatch }, { planPatch }] = await loadPatching();
    const files = parsePatch(patch);
    const lines = files.flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.lines.map(({ text }) => `${text}\n`)));
    return this.apply(call, options, [], (context) => planPatch(files, options.encoding, context), lines);
  }

  private async apply(
    call: Call,
    { dryRun, force }: ChangeOptions,
    edits: readonly Edit[],
    plan: (context: EditContext) => Promise<void>,
    sentTexts = edits.flatMap(textsOf),
  ): Promise<EditResult> {
    const { changes, search, settings } = this.parts;
    const workspace = this.parts.workspace.as(call.caller.principal);
    const shared = { call, workspace, search, settings, slow: new SlowWork(call.signal) };
    const cuts = cutsOf(edits);
    const sent = new SentText(sentTexts);
    const options: PlanOptions = { dryRun, force, sent, planAhead: edits.some(isSlow) };
    let lastReport: EditReport | undefined;

    const result = await changes.apply(call, options, async (draft) => {
      const [report, failures] = [new EditReport(call.signal), new Failures(call.signal)];
      const gutting = new GuttingCheck(draft);
      const texts = new OpenTexts(draft, report, gutting, settings.defaultEncoding, cuts);
      const arrivals = { files: new Set<CheckedPath>(), folder: false };
      await plan(extend(shared, { draft, texts, report, failures, arrivals }));
      for (const file of texts.all()) {
        await pace(call.signal);
        sent.editedFiles.add(file.path.realRelative);
        const { edit } = file.text;
        await failures.attempt({ edit, ...(edits.length > 1 && { label: `After edit ${edit}` }) }, () =>
          texts.write(file),
        );
      }
      failures.throwIfAny();
      await gutting.finish(settings.strictEdits);
      for (const note of report.notes()) draft.note(note);
      lastReport = report;
      // A worker parses while this thread writes. A plan that also runs ahead of the lock would parse twice.
      if (!options.planAhead) void report.syntaxWarnings();
      return { replacements: report.replacements };
    });

    // The lock is not held for parsing, so a warning is added to the result that a repeated request will get.
    const warnings = (await lastReport?.syntaxWarnings()) ?? [];
    if (warnings.length === 0) return result;
    const warned = { ...result, notes: [...warnings, ...result.notes] };
    if (!result.dryRun) await changes.remember(call, warned);
    return warned;
  }
}
