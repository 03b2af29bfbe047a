import { basename, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { DiagnosticSeverity, FileChangeType, ResponseError } from "vscode-languageserver-protocol";
import { BatonError } from "../../../../base/errors.js";
import { listSome } from "../../../../base/wording.js";
import { segmentsBelow } from "../../../../files/workspace/locate.js";
import type { LspConnection } from "../../servers/connection.js";
import type { FileChange } from "../../servers/fingerprints.js";
import { type Dialect, ImportFailure } from "../language.js";
import { addJars } from "./extra-jars.js";

/** The answers to `java/buildWorkspace` after which the published problems are complete: with and without errors. */
const COMPLETED_BUILDS = new Set([1, 2]);
const LATE_ERROR_MS = 15_000;
const POLL_MS = 100;
const PROJECT_OF_STRAY_FILES = "jdt.ls-java-project";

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
  private readonly serviceReady: Promise<void>;
  private failure: string | undefined;
  private sourceFolders: readonly string[] = [];
  private readonly withoutExtraJars: string[] = [];
  private markers = 0;

  constructor(
    private readonly connection: LspConnection,
    private readonly dataFolder: string,
    private readonly layout: SourceLayout,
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
    const listed = await this.connection.execute<{ data?: { path: string }[] }>("java.project.listSourcePaths", []);
    this.sourceFolders = this.layout.sourceFolders ?? listed.data?.map(({ path }) => path) ?? [];
    if ((await this.projects()).length === 0)
      throw new ImportFailure((await this.awaitError()) ?? "it yielded no Java project");
    await this.addExtraJars();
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

  async compile(everything: boolean, signal: AbortSignal): Promise<void> {
    if (COMPLETED_BUILDS.has(await this.connection.request<number>("java/buildWorkspace", everything, signal))) return;
    throw new BatonError("UNAVAILABLE", "The Java compiler did not finish.", "Call diagnostics with reload set.");
  }

  compiles(file: string): boolean {
    return this.sourceFolders.some((folder) => segmentsBelow(folder, file) !== undefined);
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
