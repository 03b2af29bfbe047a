import { statSync } from "node:fs";
import { join } from "node:path";
import type { Call, Principal } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { fingerprintOf, isSettled } from "../../base/fingerprint.js";
import { sha256, shortHash } from "../../base/hash.js";
import { LIMITS } from "../../base/limits.js";
import { type Encoding, UTF8 } from "../../base/text/detect-encoding.js";
import { decodeForEditing, decodeText, encodeText } from "../../base/text/encoding.js";
import { formatBytes } from "../../base/wording.js";
import type { ChangeResult, Writer } from "../../files/changes/changes.js";
import { openFile } from "../../files/workspace/open-file.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import { type Artifact, demandWritable, parseArtifact } from "./artifact.js";
import { type CheckpointLog, CHECKPOINTS } from "./checkpoint-log.js";
import { type DecisionLog, DECISIONS } from "./decision-log.js";
import type { Format } from "./format.js";
import { PLAN_LOG, type PlanLog } from "./plan-log.js";
import { PROJECT_STATE, type ProjectState } from "./project-state.js";

export const ARTIFACT_FILES = [PROJECT_STATE, PLAN_LOG, CHECKPOINTS, DECISIONS].map(({ file }) => file);

export interface Loaded<Content> extends Artifact<Content> {
  /** Absent when there is no file. */
  readonly hash: string | undefined;
  readonly encoding: Encoding;
}

/** An artifact's next version, understood and encoded but not yet written. */
export interface Revised<Content> extends Loaded<Content> {
  readonly bytes: Uint8Array;
  readonly replaces: string | undefined;
}

export interface HandoffRecord {
  readonly state: Loaded<ProjectState>;
  readonly plan: Loaded<PlanLog>;
  readonly checkpoints: Loaded<CheckpointLog>;
  readonly decisions: Loaded<DecisionLog>;
}

interface Cached {
  readonly hash: string | undefined;
  readonly loaded: Promise<Loaded<unknown>>;
  /** What `stat` said before the read, once that is old enough to tell every later write apart. */
  readonly fingerprint?: string;
}

/** A checkpoint makes the same revision twice, before and after its commit. */
const lastRevised = new WeakMap<Loaded<unknown>, Artifact<unknown>>();

/** The four files on disk. They are looked at for every use, since anyone may edit them, and parsed once a version. */
export class RecordFiles {
  private readonly cache = new Map<string, Cached>();

  constructor(
    private readonly workspace: Workspace,
    private readonly defaultEncoding: string | undefined,
  ) {}

  async read(): Promise<HandoffRecord> {
    const [state, plan, checkpoints, decisions] = await Promise.all([
      this.load(PROJECT_STATE),
      this.load(PLAN_LOG),
      this.load(CHECKPOINTS),
      this.load(DECISIONS),
    ]);
    return { state, plan, checkpoints, decisions };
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
  async save<T>(writer: Writer, call: Call, files: readonly Revised<unknown>[], value: T): Promise<ChangeResult<T>> {
    const result = await writer.apply(asRecordKeeper(call), {}, async (draft) => {
      for (const { format, bytes, replaces } of files) {
        if ((await draft.readIfPresent(format.file))?.hash !== replaces) throw changedMeanwhile(format.file);
        await draft.write(format.file, bytes, { basis: "context" });
      }
      return value;
    });
    for (const file of files) this.cache.set(file.format.file, { hash: file.hash, loaded: Promise.resolve(file) });
    return result;
  }

  private async load<Content>(format: Format<Content>): Promise<Loaded<Content>> {
    const fingerprint = this.settledFingerprintOf(format.file);
    let cached = this.cache.get(format.file);
    try {
      if (fingerprint === undefined || cached?.fingerprint !== fingerprint) {
        const bytes = await bytesOf(this.workspace, format.file);
        const hash = bytes && shortHash(sha256(bytes));
        cached = this.cache.get(format.file);
        const loaded = cached !== undefined && cached.hash === hash ? cached.loaded : this.parse(format, bytes, hash);
        this.cache.set(format.file, (cached = { hash, loaded, fingerprint }));
      }
      return (await cached.loaded) as Loaded<Content>;
    } catch (error) {
      if (!(error instanceof BatonError) || error.retryable) throw error;
      return withFault({ ...(await parseArtifact(format, "")), hash: undefined, encoding: UTF8 }, error);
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

  private async parse<Content>(format: Format<Content>, bytes?: Buffer, hash?: string): Promise<Loaded<Content>> {
    const options = { fallback: this.defaultEncoding };
    const { text = "", encoding = UTF8 } = (bytes && decodeText(bytes, options)) ?? {};
    const loaded = { ...(await parseArtifact(format, text)), hash, encoding };
    try {
      if (bytes !== undefined) decodeForEditing(bytes, format.file, options);
      return loaded;
    } catch (error) {
      if (!(error instanceof BatonError)) throw error;
      return withFault(loaded, error, " Save it as UTF-8.");
    }
  }
}

/** Makes an artifact's next version, unless the file needs mending first or would need it afterwards. */
export async function revise<Content>(
  old: Loaded<Content>,
  write: (page: Loaded<Content>["page"], content: Content) => string | Promise<string>,
): Promise<Revised<Content>> {
  demandWritable(old);
  const { format, encoding } = old;
  const text = await write(old.page, old.content);
  const bytes = encodeText(text, encoding, format.file);
  demandSize(format.file, bytes.length);
  const last = lastRevised.get(old) as Artifact<Content> | undefined;
  const next = last?.text === text ? last : await parseArtifact(format, text);
  lastRevised.set(old, next);
  demandWritable(next);
  return { ...next, encoding, bytes, hash: shortHash(sha256(bytes)), replaces: old.hash };
}

/** The record is the server's to keep, also for a credential whose path limits leave its files out. */
export function asRecordKeeper(call: Call): Call {
  const { name, role } = call.caller.principal;
  return { ...call, caller: { ...call.caller, principal: { name, role } } };
}

async function bytesOf(workspace: Workspace, file: string): Promise<Buffer | undefined> {
  const opened = await openFile(await workspace.resolve(file, "read")).catch((error: unknown) => {
    if (error instanceof BatonError && error.code === "NOT_FOUND") return undefined;
    throw error;
  });
  try {
    demandSize(file, opened?.stats.size ?? 0);
    return await opened?.handle.readFile();
  } finally {
    await opened?.handle.close();
  }
}

function withFault<Content>(loaded: Loaded<Content>, error: BatonError, advice = ""): Loaded<Content> {
  const fault = { file: loaded.format.file, line: 1, message: error.message + advice, blocking: true };
  return { ...loaded, problems: [fault, ...loaded.problems] };
}

function demandSize(file: string, bytes: number): void {
  if (bytes <= LIMITS.artifactBytes) return;
  throw new BatonError(
    "TOO_LARGE",
    `${file} may hold at most ${formatBytes(LIMITS.artifactBytes)}, and comes to ${formatBytes(bytes)}.`,
    "Move what is finished to another file.",
  );
}

function changedMeanwhile(file: string): BatonError {
  return new BatonError("CONFLICT", `${file} was edited while it was being updated.`, "Call again.", {
    retryable: true,
  });
}
