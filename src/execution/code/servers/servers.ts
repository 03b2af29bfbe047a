import type { Call } from "../../../base/caller.js";
import { SECOND } from "../../../base/clock.js";
import { addTo } from "../../../base/collections.js";
import { BatonError, invalid } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { showName } from "../../../base/wording.js";
import type { CheckedPath } from "../../../files/workspace/checked-path.js";
import { languageIdOf, languagesOf } from "../languages/catalogue.js";
import type { ServerParts } from "../parts.js";
import { type CodeRequest, LanguageServer } from "./server.js";

const LAST_STEP_SECONDS = 10;

/** Every language's server. None runs until it is used. */
export class LanguageServers {
  readonly all: readonly LanguageServer[];

  constructor(readonly parts: ServerParts) {
    this.all = languagesOf(parts.settings).map(
      (language) => new LanguageServer(parts, language, (signal) => this.files(signal)),
    );
  }

  beginRequest({ signal }: Pick<Call, "signal">): CodeRequest {
    return {
      servers: this,
      signal,
      notes: new Set(),
      indexingDeadline: performance.now() + this.parts.settings.codeWaitSeconds * SECOND,
      deadline: performance.now() + (LIMITS.callSeconds - LAST_STEP_SECONDS) * SECOND,
    };
  }

  /** The files of the root that are neither ignored nor closed. Other mounts are no part of the project. */
  async files(signal: AbortSignal): Promise<string[]> {
    const { workspace, search } = this.parts;
    const { files } = await search.files({ workspace, path: await workspace.resolve(".", "read"), signal });
    return workspace.mounts.others.length === 0 ? files : files.filter((path) => this.isInRoot(path));
  }

  serverOf(path: string): LanguageServer | undefined {
    const server = this.all.find(({ language }) => languageIdOf(language, path) !== undefined);
    return this.isInRoot(path) && !server?.language.isExcluded?.(path) ? server : undefined;
  }

  demandServerOf({ relative, realRelative }: CheckedPath): LanguageServer {
    const server = this.serverOf(realRelative);
    if (server !== undefined) return server;
    const endings = this.all.flatMap(({ language }) => Object.keys(language.extensions));
    throw invalid(
      `No language server covers ${showName(relative)}.`,
      `Name a file of the root, outside any excluded module, that ends in ${endings.join(" ")}.`,
    );
  }

  /** Groups files by their server, and leaves out those that have none. */
  group(paths: Iterable<string>): Map<LanguageServer, string[]> {
    const groups = new Map<LanguageServer, string[]>();
    for (const path of paths) {
      const server = this.serverOf(path);
      if (server !== undefined) addTo(groups, server, path);
    }
    return groups;
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map((server) => server.close()));
  }

  private isInRoot(path: string): boolean {
    const { mounts } = this.parts.workspace;
    return mounts.mountOf(path) === mounts.root;
  }
}

export interface Gathered<T> {
  readonly answers: T[];
  /** Why some servers gave no answer. */
  readonly failures: BatonError[];
}

/** Waits for several servers. One that is missing or indexing only adds a note, unless no other answers. */
export async function gather<T>(request: CodeRequest, questions: readonly Promise<T>[]): Promise<Gathered<T>> {
  const answers: T[] = [];
  const failures: BatonError[] = [];
  for (const outcome of await Promise.allSettled(questions)) {
    if (outcome.status === "fulfilled") answers.push(outcome.value);
    else if (outcome.reason instanceof BatonError && outcome.reason.code === "UNAVAILABLE")
      failures.push(outcome.reason);
    else throw outcome.reason;
  }
  if (answers.length === 0 && failures[0] !== undefined) throw failures[0];
  for (const { message, suggestion } of failures)
    request.notes.add(`This answer is incomplete. ${message} ${suggestion}`);
  return { answers, failures };
}
