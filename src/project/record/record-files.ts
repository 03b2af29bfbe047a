import { statSync } from "node:fs";
import { join } from "node:path";
import type { Call, Principal } from "../../base/caller.js";
import { BatonError, unlessNotFound } from "../../base/errors.js";
import { fingerprintOf, isSettled } from "../../base/fingerprint.js";
import { sha256, shortHash } from "../../base/hash.js";
import { LIMITS } from "../../base/limits.js";
import { type Encoding, UTF8 } from "../../base/text/detect-encoding.js";
import { decodeForEditing, decodeText, encodeText } from "../../base/text/encoding.js";
import { formatBytes } from "../../base/wording.js";
import type { ChangeResult, Writer } from "../../files/changes/changes.js";
import type { Mounts } from "../../files/workspace/mounts.js";
import { openFile } from "../../files/workspace/open-file.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import type { Markdown } from "../markdown/document.js";
import { type PlanArchive, PLAN_ARCHIVE } from "./archive.js";
import { type CheckpointLog, CHECKPOINTS } from "./checkpoint-log.js";
import { type DecisionLog, DECISIONS } from "./decision-log.js";
import { demandWritable, type ParsedFile, parseRecordFile, type RecordFormat } from "./format.js";
import { PLAN_LOG, type PlanLog } from "./plan-log.js";
import { PROJECT_STATE, type ProjectState } from "./project-state.js";

export const FOUR_FILES = [PROJECT_STATE, PLAN_LOG, CHECKPOINTS, DECISIONS].map(({ file }) => file);
/** With the archive, which exists only once a goal has been closed. */
export const RECORD_FILES = [...FOUR_FILES, PLAN_ARCHIVE.file];

/** Whether a path is one of the record's files, which a disk that ignores letter case may have under another spelling. */
export function isRecordFile(mounts: Mounts, path: string): boolean {
  return RECORD_FILES.some((file) => mounts.keyOf(file) === mounts.keyOf(path));
}

export interface LoadedFile<Content> extends ParsedFile<Content> {
  /** Absent when there is no file. */
  readonly hash: string | undefined;
  readonly encoding: Encoding;
}

/** A file's next version, parsed and encoded but not yet written. */
export interface RevisedFile<Content> extends LoadedFile<Content> {
  readonly bytes: Uint8Array;
  /** The hash of the version on disk that this one was made from. */
  readonly replaces: string | undefined;
}

export interface HandoffRecord {
  readonly state: LoadedFile<ProjectState>;
  readonly plan: LoadedFile<PlanLog>;
  readonly checkpoints: LoadedFile<CheckpointLog>;
  readonly decisions: LoadedFile<DecisionLog>;
  readonly archive: LoadedFile<PlanArchive>;
  /** What the paths in the record refer to, and so how they are compared. */
  readonly mounts: Mounts;
}

export type RevisedFiles = {
  readonly [Name in Exclude<keyof HandoffRecord, "mounts">]?: RevisedFile<HandoffRecord[Name]["content"]>;
};

interface CachedFile {
  readonly bytes: Uint8Array | undefined;
  readonly loaded: Promise<LoadedFile<unknown>>;
  /** The file's fingerprint before the read. Absent while the file is too new for one to be trusted. */
  readonly fingerprint?: string;
}

/** A checkpoint makes much the same revision twice, before and after its commit. */
const lastRevised = new WeakMap<LoadedFile<unknown>, RevisedFile<unknown>>();

/**
 * The record's files on disk. Anyone may edit them, so every read checks them, and each version is parsed once.
 */
export class RecordFiles {
  private readonly cache = new Map<string, CachedFile>();

  constructor(
    private readonly workspace: Workspace,
    private readonly defaultEncoding: string | undefined,
  ) {}

  async read(): Promise<HandoffRecord> {
    const [state, plan, checkpoints, decisions, archive] = await Promise.all([
      this.load(PROJECT_STATE),
      this.load(PLAN_LOG),
      this.load(CHECKPOINTS),
      this.load(DECISIONS),
      this.load(PLAN_ARCHIVE),
    ]);
    return { state, plan, checkpoints, decisions, archive, mounts: this.workspace.mounts };
  }

  /** Differs once the state or the plan has been written. Undefined while one is too new for that to be certain. */
  fingerprint(): string | undefined {
    const each = [PROJECT_STATE, PLAN_LOG].map(({ file }) => this.settledFingerprintOf(file));
    return each.includes(undefined) ? undefined : each.join();
  }

  async textFor(principal: Principal, file: string): Promise<string> {
    const bytes = await bytesOf(this.workspace.as(principal), file);
    if (bytes === undefined)
      throw new BatonError("NOT_FOUND", `There is no ${file} yet.`, "The handoff tools create it.");
    const decoded = decodeText(bytes, { fallback: this.defaultEncoding });
    if (decoded === undefined) throw new BatonError("NOT_TEXT", `${file} is a binary file.`, "Replace it with text.");
    return decoded.text;
  }

  /** Writes the files as one change. Its result is kept under the call's `requestKey`, with `value`. */
  async save<T>(
    writer: Writer,
    call: Call,
    files: readonly RevisedFile<unknown>[],
    value: T,
  ): Promise<ChangeResult<T>> {
    const result = await writer.apply(withoutPathLimits(call), { withoutDiff: true }, async (draft) => {
      for (const { format, bytes, replaces } of files) {
        if ((await draft.readIfPresent(format.file))?.hash !== replaces) throw changedMeanwhile(format.file);
        await draft.write(format.file, bytes, { basis: "context" });
      }
      return value;
    });
    for (const { bytes, replaces: _replaces, ...file } of files) {
      // A legacy encoding is told from the bytes, which may now be plain ASCII.
      if (file.encoding.name.startsWith("utf-"))
        this.cache.set(file.format.file, { bytes, loaded: Promise.resolve(file) });
    }
    return result;
  }

  private async load<Content>(format: RecordFormat<Content>): Promise<LoadedFile<Content>> {
    const fingerprint = this.settledFingerprintOf(format.file);
    let cached = this.cache.get(format.file);
    try {
      if (fingerprint === undefined || cached?.fingerprint !== fingerprint) {
        const bytes = await bytesOf(this.workspace, format.file);
        cached = this.cache.get(format.file);
        const isSame = bytes && cached?.bytes ? bytes.equals(cached.bytes) : bytes === cached?.bytes;
        const loaded = cached && isSame ? cached.loaded : this.parse(format, bytes, cached?.loaded);
        this.cache.set(format.file, (cached = { bytes, loaded, fingerprint }));
      }
      return (await cached.loaded) as LoadedFile<Content>;
    } catch (error) {
      if (!(error instanceof BatonError) || error.retryable) {
        this.cache.delete(format.file);
        throw error;
      }
      return withBlocker({ ...(await parseRecordFile(format, "")), hash: undefined, encoding: UTF8 }, error);
    }
  }

  private settledFingerprintOf(file: string): string | undefined {
    try {
      const stats = statSync(join(this.workspace.root, file), { throwIfNoEntry: false });
      return isSettled(stats) ? fingerprintOf(stats) : undefined;
    } catch {
      // Reading the file says what is wrong.
      return undefined;
    }
  }

  private async parse<Content>(
    format: RecordFormat<Content>,
    bytes: Buffer | undefined,
    earlier: CachedFile["loaded"] | undefined,
  ): Promise<LoadedFile<Content>> {
    const options = { fallback: this.defaultEncoding };
    const { text = "", encoding = UTF8 } = (bytes && decodeText(bytes, options)) ?? {};
    const parsed = await parseRecordFile(format, text, (await earlier)?.doc);
    const loaded = { ...parsed, hash: bytes && shortHash(sha256(bytes)), encoding };
    try {
      if (bytes !== undefined) decodeForEditing(bytes, format.file, options);
      return loaded;
    } catch (error) {
      if (!(error instanceof BatonError)) throw error;
      return withBlocker(loaded, error, " Save it as UTF-8.");
    }
  }
}

/** Makes a file's next version. Throws if the file has a blocking problem, or would have one afterwards. */
export async function revise<Content>(
  old: LoadedFile<Content> | RevisedFile<Content>,
  write: (doc: Markdown, content: Content) => string | Promise<string>,
): Promise<RevisedFile<Content>> {
  demandWritable(old);
  const { format, encoding } = old;
  const text = await write(old.doc, old.content);
  const last = lastRevised.get(old) as RevisedFile<Content> | undefined;
  if (last?.text === text) return last;
  const bytes = encodeText(text, encoding, format.file);
  demandSize(format.file, bytes.length);
  const next = await parseRecordFile(format, text, (last ?? old).doc);
  demandWritable(next);
  const replaces = "replaces" in old ? old.replaces : old.hash;
  const revised = { ...next, encoding, bytes, hash: shortHash(sha256(bytes)), replaces };
  lastRevised.set(old, revised);
  return revised;
}

/** The server writes the record on a caller's behalf, even if the credential's path limits exclude those files. */
export function withoutPathLimits(call: Call): Call {
  const { name, role } = call.caller.principal;
  return { ...call, caller: { ...call.caller, principal: { name, role } } };
}

async function bytesOf(workspace: Workspace, file: string): Promise<Buffer | undefined> {
  const opened = await unlessNotFound(openFile(await workspace.resolve(file, "read")));
  try {
    demandSize(file, opened?.stats.size ?? 0);
    return await opened?.handle.readFile();
  } finally {
    await opened?.handle.close();
  }
}

function withBlocker<Content>(loaded: LoadedFile<Content>, error: BatonError, advice = ""): LoadedFile<Content> {
  const fault = { file: loaded.format.file, line: 1, message: error.message + advice, blocking: true };
  return { ...loaded, problems: [fault, ...loaded.problems] };
}

function demandSize(file: string, bytes: number): void {
  if (bytes <= LIMITS.recordFileBytes) return;
  throw new BatonError(
    "TOO_LARGE",
    `${file} may hold at most ${formatBytes(LIMITS.recordFileBytes)}, and comes to ${formatBytes(bytes)}.`,
    "Move what is finished to another file. newGoal in update_plan does that for the plan.",
  );
}

function changedMeanwhile(file: string): BatonError {
  return new BatonError("CONFLICT", `${file} was edited while it was being updated.`, "Call again.", {
    retryable: true,
  });
}
