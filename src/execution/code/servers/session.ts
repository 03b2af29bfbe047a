import { fileURLToPath } from "node:url";
import {
  type Diagnostic,
  DiagnosticSeverity,
  type Position,
  type ServerCapabilities,
} from "vscode-languageserver-protocol";
import { cutToLength } from "../../../base/budget.js";
import { BatonError } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { parentOf } from "../../../base/paths.js";
import { count } from "../../../base/wording.js";
import { languageIdOf } from "../languages/catalogue.js";
import type { Dialect, ServerLanguage } from "../languages/language.js";
import type { ServerParts } from "../parts.js";
import { type ResolvedUri, resolveUri, withoutHostPaths } from "../sources/locations.js";
import { filesMentioning } from "../sources/mentions.js";
import { readSource, type SourceFile } from "../sources/source.js";
import type { LspConnection } from "./connection.js";
import type { Fingerprints } from "./fingerprints.js";
import { KEPT_OPEN, type RunningServer } from "./instance.js";
import type { CodeRequest } from "./server.js";

/** A position in a file of the workspace or of a library, in the server's terms. */
export interface DocumentPosition {
  readonly uri: string;
  readonly position: Position;
}

export const textOf = ({ message }: Diagnostic): string => (typeof message === "string" ? message : message.value);

/** One call's exclusive use of a language server that is up to date with the files. */
export class CodeSession {
  readonly connection: LspConnection;
  readonly dialect: Dialect;
  readonly signal: AbortSignal;
  readonly notes: Set<string>;
  private readonly deadline: number;
  private readonly sources = new Map<string, Promise<SourceFile>>();

  constructor(
    readonly parts: ServerParts,
    readonly language: ServerLanguage,
    private readonly running: RunningServer,
    { signal, notes, deadline }: CodeRequest,
    readonly fingerprints: Fingerprints,
    /** The published problems from before the server was brought up to date. */
    readonly earlierProblems: ReadonlyMap<string, Diagnostic[]>,
  ) {
    this.connection = running.connection;
    this.dialect = running.dialect;
    this.signal = signal;
    this.notes = notes;
    this.deadline = deadline;
  }

  /** Whether to start no further step, and answer with what there is. */
  get isOutOfTime(): boolean {
    return performance.now() > this.deadline;
  }

  /** The project's source files in this language. */
  get files(): string[] {
    return [...this.fingerprints.keys()].filter((path) => languageIdOf(this.language, path) !== undefined);
  }

  can(capability: keyof ServerCapabilities): boolean {
    return Boolean(this.connection.capabilities[capability]);
  }

  /** @param ability Completes "The server cannot …". */
  demand(capability: keyof ServerCapabilities, ability: string, instead = "Use search_files and edit_files."): void {
    if (this.can(capability)) return;
    throw new BatonError("UNAVAILABLE", `The ${this.language.name} language server cannot ${ability}.`, instead);
  }

  request<Result>(method: string, params: object): Promise<Result | null> {
    return this.connection.request(method, params, this.signal);
  }

  /** Asks about a position, such as `hover` or `references`. */
  async ask<Result>(what: string, { uri, position }: DocumentPosition, more: object = {}): Promise<Result | null> {
    const source = await this.sourceAt(uri);
    if (source !== undefined) this.prepare(source);
    return this.request(`textDocument/${what}`, { textDocument: { uri }, position, ...more });
  }

  /** Read once a session, so that all positions in one answer refer to the same text. */
  read(path: string): Promise<SourceFile> {
    const source = this.sources.get(path) ?? readSource(this.parts, path, this.language);
    this.sources.set(path, source);
    return source;
  }

  /** Skips the files that cannot be read as text, with a note. */
  async readAll(paths: readonly string[]): Promise<SourceFile[]> {
    const sources: SourceFile[] = [];
    for (const path of paths) {
      this.signal.throwIfAborted();
      try {
        sources.push(await this.read(path));
      } catch (error) {
        if (!(error instanceof BatonError)) throw error;
        if (this.notes.size < LIMITS.reportedFailures) this.notes.add(`Skipped: ${error.message}`);
      }
    }
    return sources;
  }

  locate(uri: string): ResolvedUri {
    return resolveUri(uri, this.parts.workspace);
  }

  /** Undefined for a library, and for a file that the caller may not read. */
  async sourceAt(uri: string): Promise<SourceFile | undefined> {
    const { path } = this.locate(uri);
    return path === undefined ? undefined : this.read(path).catch(() => undefined);
  }

  open({ uri, path, text }: SourceFile): void {
    this.connection.documents.show(uri, languageIdOf(this.language, path) ?? this.language.name, text);
  }

  /** Opens a file, unless the server reads it from the disk and gets the same text. */
  prepare(source: SourceFile): void {
    if (this.dialect.compile === undefined || !source.stored.isPlain) this.open(source);
  }

  /** Makes sure that the server has loaded every project and loose file in which a name could be used. */
  async loadUsesOf(name: string): Promise<void> {
    if (!this.dialect.loadsOnOpen) return;
    const paths = (await filesMentioning(this.parts, name, this.signal)).filter((path) => this.fingerprints.has(path));
    const sources = paths.filter((path) => languageIdOf(this.language, path) !== undefined);
    // One file loads its whole project, so each folder gets a turn before any gets a second.
    const oneEach = new Map(sources.map((path) => [parentOf(path), path])).values();
    const chosen = [...new Set([...oneEach, ...sources])].slice(0, LIMITS.codeOpenFiles);
    for (const source of await this.readAll(chosen)) this.open(source);
    if (chosen.length === sources.length) return;
    const left = count(sources.length - chosen.length, "file");
    this.notes.add(`${left} that mention ${name} were not opened. Those that belong to no project were not searched.`);
  }

  /** A server's message without host paths, cut to length. */
  clean(message: string, most: number = LIMITS.lineCharacters, about?: SourceFile): string {
    return cutToLength(withoutHostPaths(message, this.parts, about?.text), most);
  }

  /** Adds a note for each reason why this server's answers may be incomplete. */
  noteLimits(importFailure: string | undefined): void {
    for (const note of this.running.launch.notes ?? []) this.notes.add(note);
    const caveat = this.dialect.caveat?.();
    if (caveat !== undefined) this.notes.add(this.clean(caveat, 500));
    if (importFailure !== undefined) {
      this.notes.add(
        `Importing the ${this.language.name} build failed: ${this.clean(importFailure, 500)} The sources are read ` +
          "without it, so uses of its dependencies show as errors. Mend the build, or call diagnostics with reload set.",
      );
    }
    for (const [uri, problems] of this.connection.published) {
      const isBuildFile =
        uri.startsWith("file:") && this.language.isBuildFile(this.locate(uri).path ?? fileURLToPath(uri));
      const error = isBuildFile && problems.find(({ severity }) => severity === DiagnosticSeverity.Error);
      if (!error) continue;
      const where = this.locate(uri).path ?? "a build file";
      this.notes.add(
        `The build has errors, so answers may be incomplete. In ${where}: ${this.clean(textOf(error), 300)}`,
      );
      return;
    }
  }

  end(): void {
    const { documents } = this.connection;
    // Nothing would tell the server of a change to an ignored file, so it must go back to reading the disk.
    for (const uri of documents.uris) {
      if (!this.fingerprints.has(this.locate(uri).path ?? "")) documents.close(uri);
    }
    documents.keep(this.dialect.compile === undefined ? KEPT_OPEN : 0);
  }
}
