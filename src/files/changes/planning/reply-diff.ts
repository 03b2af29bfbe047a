import { cutToSize, replySize } from "../../../base/budget.js";
import type { Diff } from "../../../base/text/diff.js";
import { formatBytes, showName } from "../../../base/wording.js";
import { diffOfContents, diffOfStep } from "../history/step-diff.js";
import type { BlobStore } from "../journal/blobs.js";
import type { Content } from "../journal/content.js";
import { isSwap } from "../journal/steps.js";
import type { ChangedFile } from "../types.js";
import type { PlannedStep } from "./overlay.js";
import type { SentText } from "./sent-text.js";

const DIFF_BYTES = 6_000;
const LEAST_USEFUL_BYTES = 200;
/** The most of one file's diff that is worked out in order to fold it. */
const UNFOLDED_BYTES = 256_000;

const NOTHING: Diff = { text: "", truncated: false };

export interface ReplyDiffSettings {
  readonly defaultEncoding?: string;
  readonly dryRun?: boolean;
  /** Holds the content that the steps do not carry. */
  readonly blobs: BlobStore;
  /** With this, the diff of a change that is no dry run leaves out what the caller knows. */
  readonly sent?: SentText;
  /** By path, the steps that a formatter has rewritten, as they were before. */
  readonly unformatted?: ReadonlyMap<string, PlannedStep>;
}

/** Writes the diff of a change for its reply, until the room runs out. */
export class ReplyDiff {
  text = "";
  isCut = false;
  private readonly listedAsDeleted: ReadonlySet<string>;

  constructor(
    files: readonly ChangedFile[],
    private readonly settings: ReplyDiffSettings,
  ) {
    this.listedAsDeleted = new Set(files.filter(({ action }) => action === "deleted").map(({ path }) => path));
  }

  async add(planned: PlannedStep): Promise<void> {
    const { sent, dryRun, unformatted, defaultEncoding } = this.settings;
    if (sent === undefined || dryRun) return this.append((maxBytes) => this.whole(planned, maxBytes));
    const { path } = planned.step;
    const asSent = planned.after && unformatted?.get(path);
    await this.append((maxBytes) => this.withoutEcho(asSent ?? planned, sent, maxBytes));
    if (asSent === undefined) return;
    await this.append((maxBytes) => diffOfContents(path, asSent.after, planned.after, { defaultEncoding, maxBytes }));
  }

  private async append(partWithin: (maxBytes: number) => Promise<Diff>): Promise<void> {
    // A dry run leaves nothing to look up afterwards, so it shows more.
    const room = DIFF_BYTES * (this.settings.dryRun ? 4 : 1) - replySize(this.text);
    if ((this.isCut ||= room < LEAST_USEFUL_BYTES)) return;
    const { text, truncated } = await partWithin(room);
    this.text += text;
    this.isCut = truncated;
  }

  private whole({ step, before, after }: PlannedStep, maxBytes: number): Promise<Diff> {
    const { blobs, defaultEncoding } = this.settings;
    const open = (hash: string): Content =>
      [before, after, after?.splice?.tail].find((each) => each?.hash === hash) ?? blobs.open(hash);
    return diffOfStep(step, open, { defaultEncoding, maxBytes });
  }

  private async withoutEcho(planned: PlannedStep, sent: SentText, maxBytes: number): Promise<Diff> {
    const { step } = planned;
    if (isSwap(step) && step.before === undefined && !sent.editedFiles.has(step.path)) return NOTHING;
    if (isSwap(step) && step.before?.kind === "file" && step.after === undefined) {
      if (this.listedAsDeleted.has(step.path)) return NOTHING;
      // A file was moved onto this one, and the list of files names only the move.
      const text = `${showName(step.path)}: deleted a file of ${formatBytes(step.before.size)}\n`;
      return { text, truncated: false };
    }
    const { text, truncated } = await this.whole(planned, UNFOLDED_BYTES);
    const folded = sent.fold(text);
    const kept = cutToSize(folded, maxBytes);
    return { text: kept.slice(0, kept.lastIndexOf("\n") + 1), truncated: truncated || kept !== folded };
  }
}
