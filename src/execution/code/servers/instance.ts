import { mkdir } from "node:fs/promises";
import { FileChangeType } from "vscode-languageserver-protocol";
import { cutToLength } from "../../../base/budget.js";
import { SECOND } from "../../../base/clock.js";
import { BatonError, messageOf } from "../../../base/errors.js";
import { sha256 } from "../../../base/hash.js";
import { LIMITS } from "../../../base/limits.js";
import { parentOf } from "../../../base/paths.js";
import type { Program } from "../../../base/process/start-program.js";
import { endsWithin } from "../../../base/waiting.js";
import { watchRepositories } from "../../sandbox/new-repositories.js";
import { whilePaused } from "../../sandbox/pause-switch.js";
import { languageIdOf } from "../languages/catalogue.js";
import {
  type Dialect,
  ImportFailure,
  type ServerInstallation,
  type ServerLanguage,
  type ServerLaunch,
} from "../languages/language.js";
import type { ServerParts } from "../parts.js";
import { withoutHostPaths } from "../sources/locations.js";
import { readSource, type SourceFile } from "../sources/source.js";
import { LspConnection, ServerGone } from "./connection.js";
import { DataFolder } from "./data-folder.js";
import { changesBetween, type FileChange, type Fingerprints } from "./fingerprints.js";

export const KEPT_OPEN = 100;
/** The chosen build and its fallback. */
const MOST_BUILDS = 2;

export interface RunningServer {
  readonly connection: LspConnection;
  readonly dialect: Dialect;
  readonly launch: ServerLaunch;
}

/** One run of a language server, from its start to its stop. */
export class ServerInstance {
  readonly started: Promise<RunningServer>;
  running: RunningServer | undefined;
  /** Why it did not start. */
  failure: string | undefined;
  /** Whether the data of the last run would not load. */
  wasRebuilt = false;
  /** Whether it was killed at a pause, because its build writes to the workspace. */
  wasHalted = false;
  private readonly importFailures: string[] = [];
  private isPaused = false;
  private connection: LspConnection | undefined;
  private folder: DataFolder | undefined;
  private setup = "";
  private caughtUp: Promise<void> = Promise.resolve();
  private disarmed: Promise<unknown> | undefined;
  private isStopped = false;

  constructor(
    private readonly parts: ServerParts,
    private readonly language: ServerLanguage,
    private readonly installation: ServerInstallation,
    /** The files as the server knows them. */
    public fingerprints: Fingerprints,
    reusesData: boolean,
  ) {
    this.started = this.start(reusesData).then((running) => (this.running = running));
    // Whoever waits for it reports the failure, and there may be nobody just now.
    this.started.catch((error: unknown) => (this.failure = messageOf(error)));
  }

  /** Why no build could be imported. The server then runs without one. */
  get importFailure(): string | undefined {
    return this.running?.launch.importsBuild ? undefined : this.importFailures[0];
  }

  get progress(): string[] {
    return [...new Set(this.connection?.progress.values())];
  }

  /** Whether the server has to start afresh to know these files. */
  async needsRestart({ dialect, launch }: RunningServer, now: Fingerprints): Promise<boolean> {
    if (this.parts.pause.since === undefined ? launch.awaitsResume : launch.importsBuild) return true;
    const changes = this.changesTo(now);
    return this.touchesBuild(changes) || (await dialect.needsRestart?.(changes)) === true;
  }

  /** Tells the server what changed. Resolves once the server has processed these changes and all earlier ones. */
  async catchUp({ connection, dialect }: RunningServer, now: Fingerprints): Promise<void> {
    const changes = this.changesTo(now);
    if (changes.length === 0) return this.caughtUp;
    const opens = dialect.loadsOnOpen === true && changes.length <= KEPT_OPEN;
    for (const { path, uri, type } of changes) {
      const isShown = type !== FileChangeType.Deleted && (opens || connection.documents.has(uri));
      const source = isShown ? await this.read(path) : undefined;
      if (source === undefined) connection.documents.close(uri);
      else connection.documents.show(uri, languageIdOf(this.language, path) ?? "", source.text);
    }
    connection.notify("workspace/didChangeWatchedFiles", { changes: changes.map(({ uri, type }) => ({ uri, type })) });
    this.fingerprints = now;
    this.caughtUp = dialect.awaitChanges?.(changes) ?? Promise.resolve();
    return this.caughtUp;
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    const isCaughtUp = this.running !== undefined && (await endsWithin(this.caughtUp, 0));
    const isOrderly = isCaughtUp && (await this.connection?.close());
    await this.connection?.kill();
    await this.started.catch(() => {});
    await this.disarmed;
    if (isOrderly && this.importFailures.length === 0) await this.folder?.keepRecord(this.setup, this.fingerprints);
    await this.folder?.release();
  }

  private changesTo(now: Fingerprints): FileChange[] {
    return changesBetween(this.parts.workspace.root, this.fingerprints, now);
  }

  private touchesBuild(changes: readonly FileChange[]): boolean {
    return changes.some(({ path }) => this.language.isBuildFile(path));
  }

  /** Whether the build files and the folders are the same, so that what was imported then still holds. */
  private hasLayoutOf(earlier: Fingerprints): boolean {
    const folders = (fingerprints: Fingerprints): string =>
      [...new Set([...fingerprints.keys()].map(parentOf))].sort().join("\0");
    return !this.touchesBuild(this.changesTo(earlier)) && folders(earlier) === folders(this.fingerprints);
  }

  private read(path: string): Promise<SourceFile | undefined> {
    return readSource(this.parts, path, this.language).catch(() => undefined);
  }

  private async start(reusesData: boolean): Promise<RunningServer> {
    const { settings, stateFolder, workspace, pause, log } = this.parts;
    const folder = (this.folder = await DataFolder.acquire(stateFolder, this.language.name));
    const { trustWorkspace, readOnly, codeOffline, config } = settings;
    this.isPaused = trustWorkspace && pause.since !== undefined;
    const setup = [this.installation.location, workspace.root, trustWorkspace, readOnly || this.isPaused, codeOffline];
    this.setup = sha256(JSON.stringify([setup, config.java, config.languageServers]));
    const recorded = await folder.takeRecord(this.setup);
    if (reusesData && recorded !== undefined && this.hasLayoutOf(recorded)) {
      try {
        const running = await this.run(folder);
        // The next question catches up from there.
        this.fingerprints = recorded;
        return running;
      } catch (error) {
        if (this.wasHalted) throw error;
        log.warn({ err: error, language: this.language.name }, "A language server's index is being rebuilt");
        this.wasRebuilt = true;
      }
    }
    for (;;) {
      await folder.empty();
      try {
        return await this.run(folder);
      } catch (error) {
        if (!(error instanceof ImportFailure) || this.importFailures.length === MOST_BUILDS) throw error;
        this.importFailures.push(messageOf(error));
      }
    }
  }

  private async run(folder: DataFolder): Promise<RunningServer> {
    const { workspace, sandbox, settings, log, trustedEnvironment } = this.parts;
    const launch = await this.installation.launch({
      root: workspace.root,
      files: [...this.fingerprints.keys()],
      read: (path) => this.read(path),
      dataFolder: folder.data,
      setupFolder: folder.setup,
      importFailures: this.importFailures.map((failure) => cutToLength(withoutHostPaths(failure, this.parts), 500)),
      isPaused: this.isPaused,
    });
    const { importsBuild = false, writable = [] } = launch;
    for (const path of writable) await mkdir(path, { recursive: true });
    const disarmNew = importsBuild ? await watchRepositories(this.parts, { language: this.language.name }) : undefined;
    const program = await sandbox.start(launch.command, launch.args, {
      // A server starts programs by name, as Pyright does `python`.
      environment: { ...(settings.trustWorkspace ? {} : trustedEnvironment), ...launch.environment },
      readable: [...launch.readable, folder.setup],
      writable: [folder.data, ...writable],
      readOnlyWorkspace: !importsBuild,
      network: importsBuild && !settings.codeOffline ? "host" : "private",
    });
    this.disarmed = program.exited.then(disarmNew, disarmNew);
    const connection = (this.connection = new LspConnection(program, launch));
    if (importsBuild) this.haltAtPause(program);
    try {
      if (this.isStopped) throw new BatonError("UNAVAILABLE", "The language server was stopped.", "Call again.");
      const dialect = launch.attach(connection);
      const ready = connection.initialize(launch.projectFolder ?? workspace.root).then(() => dialect.ready?.());
      const isInTime = await endsWithin(ready, LIMITS.codeStartSeconds * SECOND);
      if (!isInTime) throw new Error(`it was not ready after ${LIMITS.codeStartSeconds} seconds`);
      await ready;
      return { connection, dialect, launch };
    } catch (error) {
      await connection.kill();
      const { errorOutput } = connection;
      if (this.wasHalted) throw new ServerGone("the owner paused the workspace");
      if (!this.isStopped) log.warn({ err: error, errorOutput }, `The ${this.language.name} server did not get ready`);
      throw error;
    }
  }

  private haltAtPause(program: Program): void {
    const unwatch = whilePaused(this.parts.pause, () => {
      unwatch();
      this.wasHalted = true;
      void program.stop(0);
    });
    program.exited.then(unwatch, unwatch);
  }
}
