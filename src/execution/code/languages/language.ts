import type {
  Diagnostic,
  DocumentHighlight,
  Position,
  TextDocumentClientCapabilities,
} from "vscode-languageserver-protocol";
import type { LspConnection } from "../servers/connection.js";
import type { FileChange } from "../servers/fingerprints.js";
import type { SourceFile } from "../sources/source.js";

/** What Baton knows of a language before its server runs. */
export interface ServerLanguage {
  readonly name: string;
  /** The protocol's name for the language, by file ending in lower case. */
  readonly extensions: Readonly<Record<string, string>>;
  /** The command that installs the server. */
  readonly install: string;
  /** Where the server ends a line, if that is not where the protocol does. */
  readonly lineBreak?: RegExp;
  /** Whether a change to this file, by its name in the workspace, means that the project must be imported again. */
  isBuildFile(path: string): boolean;
  isExcluded?(path: string): boolean;
  /** For a server that would rename a symbol to a keyword. */
  isReserved?(name: string, isMember: boolean): boolean;
  /** For a server that judges unused code a file at a time: whether a file takes a name from the module at a path. */
  importsFrom?(file: SourceFile, path: string, name: string): boolean;
  find(): Promise<ServerInstallation | undefined>;
}

export interface ServerInstallation {
  /** The server's host path. */
  readonly location: string;
  /** The host path of the runtime, such as a JDK, where Baton had to find that too. */
  readonly runtime?: string;
  launch(context: LaunchContext): Promise<ServerLaunch>;
}

export interface LaunchContext {
  readonly root: string;
  /** The language's source and build files. */
  readonly files: readonly string[];
  readonly read: (path: string) => Promise<SourceFile | undefined>;
  /** The server may write here. It holds what the last run left, unless that could be out of date. */
  readonly dataFolder: string;
  /** For files that Baton writes for the server, which may only read them. */
  readonly setupFolder: string;
  /** Why each import of a build has just failed. The server should try another build, or do without. */
  readonly importFailures: readonly string[];
  /** Set during the owner's pause, when no server may write to the workspace. */
  readonly isPaused: boolean;
}

/** How to start and configure one server. */
export interface ServerLaunch {
  readonly command: string;
  readonly args: readonly string[];
  readonly environment?: Readonly<Record<string, string>>;
  /** Host folders that it needs in the sandbox. */
  readonly readable: readonly string[];
  readonly writable?: readonly string[];
  /** Such a server may write the build's output, and use the network unless Baton is offline. */
  readonly importsBuild?: boolean;
  /** Set where only a pause keeps the server from importing the build. It is restarted when the pause ends. */
  readonly awaitsResume?: boolean;
  /** The folder to present as the project, if not the root. */
  readonly projectFolder?: string;
  readonly initializationOptions?: object;
  readonly settings: object;
  /** What limits every answer, in sentences for the caller. */
  readonly notes?: readonly string[];
  /** Client capabilities for this server, beyond those that every server is told of. */
  readonly capabilities?: TextDocumentClientCapabilities;
  /** Called before the first message, so that the dialect can listen for notifications. */
  attach(connection: LspConnection): Dialect;
}

/** Where one running server departs from standard LSP. */
export interface Dialect {
  /** Resolves once answers are complete. Throws an `ImportFailure` when the build could not be read. */
  ready?(): Promise<void>;
  /** Why answers may be partial just now, for a server that cannot say when they are complete. */
  caveat?(): string | undefined;
  /** The project folders on the host. */
  projects(): Promise<string[]>;
  /** Whether the server can learn of these changes only by a restart. */
  needsRestart?(changes: readonly FileChange[]): Promise<boolean>;
  /** Resolves once the server has processed the changes that it was just notified of. */
  awaitChanges?(changes: readonly FileChange[]): Promise<void>;
  /** For a server that compiles the files on disk, and then publishes the problems of all. Files stay closed for it. */
  compile?(everything: boolean, signal: AbortSignal): Promise<void>;
  /** Whether `compile` reaches a file on the host. */
  compiles?(file: string): boolean;
  /** The problems of an open file, for a server that has its own way to ask. */
  diagnose?(uri: string, signal: AbortSignal): Promise<Diagnostic[]>;
  /** The reads and writes of a symbol in one file, where the protocol's answer does not tell them apart. */
  highlights?(uri: string, position: Position, signal: AbortSignal): Promise<DocumentHighlight[]>;
  /** The server's own command that organises the imports of a file, where its code action does less or is missing. */
  organizeImports?(uri: string): { command: string; args: unknown[] };
  /** The offsets of a function's name in its overloads, which the server leaves out of a file's symbols. */
  overloadsIn?(text: string, name: string): number[];
  /** The text of a library's class, attached or decompiled. */
  classSource?(uri: string, signal: AbortSignal): Promise<string | undefined>;
  /** Set where a rename skips some of the server's own references, and replacing the name in those is always right. */
  readonly renamesPartly?: boolean;
  /** Set where callers and implementations are sought in one project only, though references cross projects. */
  readonly staysInProject?: boolean;
  /** Set where the server loads a project only once one of its files is open. */
  readonly loadsOnOpen?: boolean;
}

export class ImportFailure extends Error {}
