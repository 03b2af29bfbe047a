import { ResponseError } from "vscode-languageserver-protocol";
import { cutToLength } from "../../../base/budget.js";
import { SECOND } from "../../../base/clock.js";
import { BatonError, messageOf } from "../../../base/errors.js";
import { Semaphore } from "../../../base/semaphore.js";
import { endsWithin, unlessAborted } from "../../../base/waiting.js";
import { languageIdOf } from "../languages/catalogue.js";
import type { ServerInstallation, ServerLanguage } from "../languages/language.js";
import type { ServerParts } from "../parts.js";
import { withoutHostPaths } from "../sources/locations.js";
import { ServerGone } from "./connection.js";
import { fingerprintFiles, type Fingerprints } from "./fingerprints.js";
import { type RunningServer, ServerInstance } from "./instance.js";
import type { LanguageServers } from "./servers.js";
import { CodeSession } from "./session.js";

/** One tool call's signal, deadlines and notes, which all the servers that it asks share. */
export interface CodeRequest {
  readonly servers: LanguageServers;
  readonly signal: AbortSignal;
  /** Collects what the caller must be told with the answer. */
  readonly notes: Set<string>;
  /** When, by `performance.now()`, to stop waiting for a server that is indexing. */
  readonly indexingDeadline: number;
  /** When to start no further step and answer with what there is, ahead of the call's own deadline. */
  readonly deadline: number;
  /** Imports the project again first. */
  readonly reload?: boolean;
}

/** The language server of one language, which all callers share. It answers one question at a time. */
export class LanguageServer {
  instance: ServerInstance | undefined;
  /** Why the last start failed. */
  failure: string | undefined;
  crashes = 0;
  private readonly mutex = new Semaphore(1);
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly parts: ServerParts,
    readonly language: ServerLanguage,
    /** The files of the root that are neither ignored nor closed. */
    private readonly listFiles: (signal: AbortSignal) => Promise<string[]>,
  ) {}

  /** Present while the server can answer without starting or indexing first. */
  get running(): RunningServer | undefined {
    const running = this.instance?.running;
    return running?.connection.isAlive ? running : undefined;
  }

  /** Starts the server if need be, brings it up to date and gives `work` sole use. `work` runs again after a crash. */
  use<T>(request: CodeRequest, work: (session: CodeSession) => Promise<T>): Promise<T> {
    return this.exclusive(request.signal, async () => {
      if (request.reload) await this.stop();
      try {
        return await this.attempt(request, work).catch((error: unknown) => {
          if (error instanceof ServerGone) return this.attempt({ ...request, reload: false }, work);
          throw error;
        });
      } catch (error) {
        throw this.explain(error);
      }
    });
  }

  /** Like `use`, but gives undefined where that would start or restart the server. */
  useIfReady<T>(request: CodeRequest, work: (session: CodeSession) => Promise<T>): Promise<T | undefined> {
    return this.exclusive(request.signal, async () => {
      const { instance, running } = this;
      if (instance === undefined || running === undefined) return undefined;
      const now = await this.fingerprints(request.signal);
      return (await instance.needsRestart(running, now))
        ? undefined
        : this.inSession(instance, running, now, request, work);
    });
  }

  async stop(): Promise<void> {
    const { instance } = this;
    this.instance = undefined;
    await instance?.stop();
  }

  close(): Promise<void> {
    return this.mutex.run(() => {
      clearTimeout(this.idleTimer);
      return this.stop();
    });
  }

  /** An abort answers the caller at once, but work that has begun holds the mutex until it ends. */
  private exclusive<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const result = this.mutex.run(() => {
      clearTimeout(this.idleTimer);
      return work().finally(() => this.stopWhenIdle());
    }, signal);
    return unlessAborted(result, signal);
  }

  private stopWhenIdle(): void {
    const { instance, parts } = this;
    const stop = async (): Promise<void> => {
      const isIndexing = instance !== undefined && !(await endsWithin(instance.started, 0));
      return isIndexing ? this.stopWhenIdle() : this.stop();
    };
    const onIdle = (): void => {
      this.mutex.run(stop).catch((err: unknown) => parts.log.error({ err }, "A language server did not stop"));
    };
    if (instance !== undefined) this.idleTimer = setTimeout(onIdle, parts.settings.codeIdleSeconds * SECOND).unref();
  }

  private async attempt<T>(request: CodeRequest, work: (session: CodeSession) => Promise<T>): Promise<T> {
    if (this.instance?.wasHalted) await this.stop();
    if (this.instance?.running !== undefined && this.running === undefined) {
      this.crashes++;
      await this.stop();
    }
    let reusesData = !request.reload;
    for (;;) {
      const instance = (this.instance ??= await this.start(request.signal, reusesData));
      const running = instance.running ?? (await this.awaitStart(instance, request));
      const now = await this.fingerprints(request.signal);
      if (!(await instance.needsRestart(running, now))) return this.inSession(instance, running, now, request, work);
      await this.stop();
      reusesData = false;
    }
  }

  private async inSession<T>(
    instance: ServerInstance,
    running: RunningServer,
    now: Fingerprints,
    request: CodeRequest,
    work: (session: CodeSession) => Promise<T>,
  ): Promise<T> {
    const earlierProblems = new Map(running.connection.published);
    await unlessAborted(instance.catchUp(running, now), request.signal);
    const session = new CodeSession(this.parts, this.language, running, request, now, earlierProblems);
    try {
      session.noteLimits(instance.importFailure);
      return await work(session);
    } finally {
      session.end();
    }
  }

  private async start(signal: AbortSignal, reusesData: boolean): Promise<ServerInstance> {
    const installation = await this.findInstallation();
    this.failure = undefined;
    return new ServerInstance(this.parts, this.language, installation, await this.fingerprints(signal), reusesData);
  }

  private async findInstallation(): Promise<ServerInstallation> {
    const { name, install } = this.language;
    const installation = await this.language.find();
    if (installation === undefined) {
      const suggestion = `Ask the owner to install it and restart Baton: ${install}. Meanwhile, use search_files.`;
      throw new BatonError("UNAVAILABLE", `The ${name} language server is not installed.`, suggestion);
    }
    const { location, runtime = location } = installation;
    const { settings, workspace } = this.parts;
    const isInside = (await workspace.mounts.contains(location)) || (await workspace.mounts.contains(runtime));
    if (settings.trustWorkspace || !isInside) return installation;
    throw new BatonError(
      "UNAVAILABLE",
      `The ${name} language server, or what runs it, lies inside the workspace, where it counts as the project's code.`,
      `Ask the owner to set TRUST_WORKSPACE=true, or to install it outside: ${install}.`,
    );
  }

  private async awaitStart(
    instance: ServerInstance,
    { signal, indexingDeadline }: CodeRequest,
  ): Promise<RunningServer> {
    const subject = `The ${this.language.name} language server`;
    if (!(await unlessAborted(endsWithin(instance.started, indexingDeadline - performance.now()), signal))) {
      const progress = this.clean(instance.progress.join("; "));
      throw new BatonError(
        "UNAVAILABLE",
        `${subject} is still indexing${progress && ` (${progress})`}, so any answer would be incomplete.`,
        "It carries on meanwhile. Call again, or watch it with code_status.",
        { retryable: true, details: { state: "indexing" } },
      );
    }
    return instance.started.catch(async (error: unknown) => {
      await this.stop();
      if (instance.wasHalted) throw error;
      this.failure = this.clean(messageOf(error));
      if (error instanceof BatonError) throw error;
      const suggestion = "Ask the owner to look at Baton's log, and to run `baton doctor`.";
      throw new BatonError("UNAVAILABLE", `${subject} did not start: ${this.failure}.`, suggestion, { cause: error });
    });
  }

  private async fingerprints(signal: AbortSignal): Promise<Fingerprints> {
    const { language } = this;
    const matters = (path: string): boolean =>
      (languageIdOf(language, path) !== undefined || language.isBuildFile(path)) && !language.isExcluded?.(path);
    return fingerprintFiles(this.parts.workspace.root, (await this.listFiles(signal)).filter(matters));
  }

  private explain(error: unknown): unknown {
    const subject = `The ${this.language.name} language server`;
    if (error instanceof ServerGone) {
      const suggestion = "The next call starts it again. If this goes on, tell the owner.";
      return new BatonError("UNAVAILABLE", `${subject} crashed twice on this question.`, suggestion, {
        retryable: true,
      });
    }
    if (!(error instanceof ResponseError)) return error;
    const suggestion = "Check the arguments. If they are right, call diagnostics with reload set and try again.";
    const message = `${subject} refused: ${this.clean(error.message.split("\n", 2).join(" "))}.`;
    return new BatonError("UNAVAILABLE", message, suggestion, { cause: error });
  }

  private clean(message: string): string {
    return cutToLength(withoutHostPaths(message, this.parts), 500);
  }
}
