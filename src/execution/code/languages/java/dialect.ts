import { basename, join, posix } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { DiagnosticSeverity, FileChangeType, ResponseError } from "vscode-languageserver-protocol";
import { BatonError } from "../../../../base/errors.js";
import { exists } from "../../../../base/host-files.js";
import { listSome } from "../../../../base/wording.js";
import { segmentsBelow } from "../../../../files/workspace/locate.js";
import type { LspConnection } from "../../servers/connection.js";
import type { FileChange } from "../../servers/fingerprints.js";
import { type Dialect, ImportFailure } from "../language.js";
import { addJars } from "./classpath.js";
import { linkOutputFolders, outputFoldersIn } from "./output-folders.js";

/** The answers to `java/buildWorkspace` after which the published problems are complete: with and without errors. */
const COMPLETED_BUILDS = new Set([1, 2]);
const LATE_ERROR_MS = 15_000;
const POLL_MS = 100;
const PROJECT_OF_STRAY_FILES = "jdt.ls-java-project";

interface SourcePath {
  readonly path: string;
  readonly projectName: string;
  /** Such as `/core/src/main/java`, where `core` is the project's name. */
  readonly classpathEntry: string;
}

export interface SourceLayout {
  /** Host paths. When undefined, the server is asked for them. */
  readonly sourceFolders?: readonly string[];
  /** To add to every project of an imported build. */
  readonly extraJars?: readonly string[];
  /** Whether some new files need a source folder that the server does not have. */
  lacksFolderFor(created: readonly string[], dialect: JavaDialect): Promise<boolean>;
}

/** What Eclipse JDT LS adds to the protocol. */
export class JavaDialect implements Dialect {
  /** Stays undefined where compiling would write into Maven's output. Files are then checked one at a time. */
  compile: Dialect["compile"];
  private readonly serviceReady: Promise<void>;
  private failure: string | undefined;
  private sourceFolders: readonly string[] = [];
  private readonly withoutExtraJars: string[] = [];
  private markers = 0;

  constructor(
    private readonly connection: LspConnection,
    private readonly dataFolder: string,
    private readonly layout: SourceLayout,
    /** The settings that turn on the server's own compiling, which is off at its start. */
    private readonly compilingSettings: object,
  ) {
    this.serviceReady = new Promise((resolve) => {
      connection.listen<{ type: string; message: string }>("language/status", ({ type, message }) => {
        if (type === "Starting") connection.progress.set("import", message);
        if (type === "Error") this.failure ??= message;
        if (type === "ServiceReady") resolve();
      });
    });
  }

  /** The server calls itself ready after a failed import too, and then answers every question with nothing. */
  async ready(): Promise<void> {
    await this.connection.whileAlive(this.serviceReady);
    this.connection.progress.delete("import");
    if (this.failure !== undefined) throw new ImportFailure(this.failure);
    await this.awaitChanges();
    const listed = await this.connection.execute<{ data?: SourcePath[] }>("java.project.listSourcePaths", []);
    this.sourceFolders = this.layout.sourceFolders ?? listed.data?.map(({ path }) => path) ?? [];
    if ((await this.projects()).length === 0)
      throw new ImportFailure((await this.awaitError()) ?? "it yielded no Java project");
    await this.addExtraJars();
    if (await this.moveOutput(listed.data ?? [])) {
      this.compile = (everything, signal) => this.build(everything, signal);
      this.connection.notify("workspace/didChangeConfiguration", { settings: this.compilingSettings });
      await this.build(false);
    }
    // This waits for the index, which the first real question would otherwise have to.
    await this.connection.request("workspace/symbol", { query: "java.lang.Object" });
  }

  caveat(): string | undefined {
    if (this.withoutExtraJars.length === 0) return undefined;
    return `The owner's extra classpath could not be added to ${listSome(this.withoutExtraJars)}, so uses of it show as errors there.`;
  }

  async projects(): Promise<string[]> {
    const uris = await this.connection.execute<string[]>("java.project.getAll", []);
    return uris.map((uri) => fileURLToPath(uri)).filter((folder) => basename(folder) !== PROJECT_OF_STRAY_FILES);
  }

  /**
   * The server works through file events in order on a thread of its own, from the end of its first build, and
   * acknowledges none. But it answers a deletion by clearing that file's problems, so one more event marks the end.
   */
  async awaitChanges(): Promise<void> {
    const uri = pathToFileURL(join(this.dataFolder, `marker-${++this.markers}`)).href;
    const reached = this.connection.nextPublication(uri);
    this.connection.notify("workspace/didChangeWatchedFiles", { changes: [{ uri, type: FileChangeType.Deleted }] });
    await reached;
  }

  needsRestart(changes: readonly FileChange[]): Promise<boolean> {
    const created = changes.filter(({ type }) => type === FileChangeType.Created).map(({ path }) => path);
    return this.layout.lacksFolderFor(created, this);
  }

  async classSource(uri: string, signal: AbortSignal): Promise<string | undefined> {
    return uri.startsWith("jdt:") ? this.connection.request("java/classFileContents", { uri }, signal) : undefined;
  }

  compiles(file: string): boolean {
    return this.sourceFolders.some((folder) => segmentsBelow(folder, file) !== undefined);
  }

  private async build(everything: boolean, signal?: AbortSignal): Promise<void> {
    if (!COMPLETED_BUILDS.has(await this.connection.request<number>("java/buildWorkspace", everything, signal))) {
      throw new BatonError("UNAVAILABLE", "The Java compiler did not finish.", "Call diagnostics with reload set.");
    }
    // A full build clears all problems first, and may answer before it has published them again.
    if (everything) await this.build(false, signal);
  }

  /** Moves the server's classes out of the workspace, and says whether none would go where Maven writes its own. */
  private async moveOutput(sources: readonly SourcePath[]): Promise<boolean> {
    const { connection, dataFolder } = this;
    const folders = (await this.projects()).filter((folder) => segmentsBelow(dataFolder, folder) === undefined);
    for (const folder of folders) {
      const name = sources.find(
        ({ path, projectName, classpathEntry }) =>
          posix.join("/", projectName, ...(segmentsBelow(folder, path) ?? [".."])) === classpathEntry,
      )?.projectName;
      if (name !== undefined) await linkOutputFolders(connection, { name, folder }, dataFolder);
    }
    await this.awaitChanges();
    for (const folder of folders) {
      if ((await exists(join(folder, "pom.xml"))) && (await outputFoldersIn(connection, folder)).length > 0)
        return false;
    }
    return true;
  }

  private async addExtraJars(): Promise<void> {
    const { extraJars = [] } = this.layout;
    if (extraJars.length === 0) return;
    for (const folder of await this.projects()) {
      const isAdded = await addJars(this.connection, folder, extraJars).catch((error: unknown) => {
        if (error instanceof ResponseError) return false;
        throw error;
      });
      if (!isAdded) this.withoutExtraJars.push(basename(folder));
    }
  }

  /** The server may call itself ready before it has published the problems of the build files. */
  private async awaitError(): Promise<string | undefined> {
    for (let waited = 0; waited < LATE_ERROR_MS && this.firstError() === undefined; waited += POLL_MS) {
      await this.connection.whileAlive(delay(POLL_MS));
    }
    return this.firstError();
  }

  private firstError(): string | undefined {
    const all = [...this.connection.published.values()].flat();
    const message = all.find(({ severity }) => severity === DiagnosticSeverity.Error)?.message;
    return typeof message === "object" ? message.value : message;
  }
}
