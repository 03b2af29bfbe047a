import { invalid } from "../../base/errors.js";
import { isWithin, moveKeys } from "../../base/paths.js";
import type { DetectedEncoding, DetectOptions, Encoding } from "../../base/text/detect-encoding.js";
import { EditedText } from "../../base/text/edited-text.js";
import { decodeForEditing, encodeText } from "../../base/text/encoding.js";
import { showName } from "../../base/wording.js";
import type { Draft, DraftPath, Expectation } from "../changes/changes.js";
import { documentEditRefusal, isDocument } from "../documents/documents.js";
import type { CheckedPath } from "../workspace/checked-path.js";
import { guardPlaceholder } from "./guards.js";
import type { GuttingCheck } from "./gutting.js";
import type { EditReport } from "./report.js";

export interface OpenText {
  readonly text: EditedText;
  path: CheckedPath;
  encoding: Encoding;
  /** The text as it was last read from the draft or written to it. */
  saved: { readonly text: string; readonly encoding: Encoding };
  /** What the edits since `saved` assume about the file, for the stale-write check. */
  pending?: Expectation | undefined;
}

export interface OpenOptions extends Expectation {
  readonly encoding?: string | undefined;
  /** Takes the place of DEFAULT_ENCODING. Unlike `encoding`, it leaves Unicode files alone. */
  readonly fallback?: string | undefined;
}

export function noteGuess(report: Pick<EditReport, "note">, path: string, { name, basis }: DetectedEncoding): void {
  if (basis !== "guessed") return;
  report.note(
    `${showName(path)} seems to be in ${name}, and is written back in it. If that is wrong, undo and pass encoding, or ask the owner to set DEFAULT_ENCODING.`,
  );
}

/**
 * The files of one plan that are being edited as text. Each is decoded once and encoded once, however many edits it
 * gets.
 */
export class OpenTexts {
  private readonly files = new Map<string, OpenText>();
  private readonly paths = new Map<string, CheckedPath>();
  /** The edit that wrote a file whole, after which its old line numbers mean nothing. */
  private readonly rewrittenBy = new Map<string, number>();

  constructor(
    private readonly draft: Draft,
    private readonly report: EditReport,
    private readonly gutting: GuttingCheck,
    private readonly defaultEncoding: string | undefined,
    private readonly cuts: readonly number[],
  ) {}

  async open(
    target: DraftPath,
    edit: number,
    { encoding, fallback = this.defaultEncoding, ...options }: OpenOptions,
  ): Promise<OpenText> {
    const path = typeof target === "string" ? await this.resolve(target) : target;
    const file = this.files.get(path.realRelative) ?? (await this.read(path, { requested: encoding, fallback }));
    if (options.basis !== "context" || options.expectedHash !== undefined) await this.draft.expect(path, options);
    file.text.edit = edit;
    file.pending = {
      basis: file.pending?.basis === "lines" ? "lines" : options.basis,
      expectedHash: options.expectedHash ?? file.pending?.expectedHash,
    };
    return file;
  }

  demandOldLines({ path }: OpenText): void {
    const edit = this.rewrittenBy.get(path.realRelative);
    if (edit === undefined) return;
    throw invalid(
      `It overlaps edit ${edit}, which writes all of ${showName(path.relative)}.`,
      "Line numbers mean the file as it was before the call. Put the change into that edit's content.",
    );
  }

  /** Puts the edits to a file, or to all that a folder holds, into the draft. */
  async save(path: CheckedPath): Promise<void> {
    for (const file of await this.within(path)) await this.write(file);
  }

  /** The draft is complete only once each of these has been passed to `write`. */
  all(): OpenText[] {
    return [...this.files.values()];
  }

  async write(file: OpenText): Promise<void> {
    const { text, path, encoding, pending } = file;
    if (pending === undefined) return;
    const after = text.toString();
    if (after === file.saved.text && encoding === file.saved.encoding) return;
    if (!this.draft.force) guardPlaceholder(path.relative, text.original, after);
    await this.draft.write(path, encodeText(after, encoding, path.relative), pending);
    file.saved = { text: after, encoding };
    file.pending = undefined;
    for (const note of text.notes) this.report.note(note);
    this.report.changed(path, text.original, after);
  }

  /** Runs an operation that removes or replaces what is at a path. With `to`, the open texts there move along. */
  async replacing(path: CheckedPath, operation: () => Promise<void>, to?: CheckedPath): Promise<void> {
    const leaving = await this.within(path);
    for (const file of leaving) await this.write(file);
    await this.gutting.watch(path);
    if (to !== undefined) await this.gutting.watch(to);
    await operation();
    if (to !== undefined) this.gutting.moved(path.realRelative, to.realRelative);
    this.paths.clear();
    for (const file of leaving) {
      const name = file.path.realRelative;
      this.files.delete(name);
      if (to === undefined) continue;
      file.path = await this.draft.resolve(to.relative + name.slice(path.realRelative.length), "write");
      this.gutting.moved(name, file.path.realRelative);
      file.text.path = file.path.relative;
      this.files.set(file.path.realRelative, file);
    }
    if (to === undefined) this.rewrittenBy.delete(path.realRelative);
    else moveKeys(this.rewrittenBy, path.realRelative, to.realRelative);
  }

  rewritten(path: CheckedPath, edit: number): void {
    this.rewrittenBy.set(path.realRelative, edit);
  }

  private async resolve(input: string): Promise<CheckedPath> {
    const path = this.paths.get(input) ?? (await this.draft.resolve(input, "write"));
    this.paths.set(input, path);
    return path;
  }

  private async within(path: CheckedPath): Promise<OpenText[]> {
    const file = this.files.get(path.realRelative);
    if (file !== undefined) return [file];
    if (this.files.size === 0 || (await this.draft.stat(path, { followLink: false }))?.kind !== "folder") return [];
    return this.all().filter((open) => isWithin(path.realRelative, open.path.realRelative));
  }

  private async read(path: CheckedPath, options: DetectOptions): Promise<OpenText> {
    if (isDocument(path.realRelative) && (await this.draft.stat(path))?.kind === "file") {
      throw documentEditRefusal(path.relative);
    }
    const { bytes } = await this.draft.read(path);
    const { text, encoding } = decodeForEditing(bytes, path.relative, options);
    noteGuess(this.report, path.relative, encoding);
    await this.gutting.watch(path, { size: bytes.length, text });
    const file = { path, encoding, saved: { text, encoding }, text: new EditedText(path.relative, text, this.cuts) };
    this.files.set(path.realRelative, file);
    return file;
  }
}
