import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import type { HttpClient } from "./clients/http-client.js";
import { type AddFile, EditedFile, QUERY, reading } from "./jobs.js";
import type { Job } from "./race.js";
import { revisionLine } from "./samples/text.js";
import type { HttpServer } from "./servers/servers.js";

const LONGEST_PAUSE_MS = 400;

/** It reads, edits and searches, drops its connection, cancels, and opens sessions that it never closes. */
export class RestlessAgent {
  readonly file: EditedFile;
  private readonly client: HttpClient;
  /** Each as often as it is to be chosen. */
  private readonly actions: Job[];
  private seed: number;

  constructor(server: HttpServer, add: AddFile, number: number) {
    const client = (this.client = server.newClient(number % 2 === 0 ? 2025 : 2026, `agent-${number}`));
    this.file = new EditedFile(add, `edited${number}.ts`);
    this.seed = 1 + number * 7_919;
    const shares: [number, Job][] = [
      [120, reading(client, add, `read${number}`)],
      [50, () => this.file.editWithBaton(client)],
      [10, () => client.connect()],
      [6, () => client.call("list_files", { path: "rxjs/src", recursive: true })],
      [4, () => client.call("search_files", { query: "subscribe", path: "rxjs/src" })],
      [4, () => this.dropDuringEdit()],
      [2, () => client.call("history", { path: this.file.path })],
      [2, () => this.giveUp("wait_for_handoff", { timeoutSeconds: 5 })],
      [1, () => this.giveUp("search_files", { query: QUERY })],
      [1, () => client.call("git_status")],
    ];
    this.actions = shares.flatMap(([share, job]) => Array.from({ length: share }, () => job));
  }

  async work(goesOn: () => boolean): Promise<number> {
    await this.client.connect();
    let done = 0;
    for (; goesOn(); done++) {
      await this.actions[this.below(this.actions.length)]?.();
      await setTimeout(this.below(LONGEST_PAUSE_MS));
    }
    return done;
  }

  /** The same numbers in every run. */
  private below(limit: number): number {
    this.seed = (this.seed * 48_271) % 2_147_483_647;
    return this.seed % limit;
  }

  /** Starts a call, and a moment later cancels it or leaves. The call may end in any way but a fault of the server. */
  private async giveUp(tool: string, args: object, mayCancel = true): Promise<void> {
    const ending = this.client.call(tool, args).then(() => "", String);
    await setTimeout(this.below(10));
    if (mayCancel && this.client.session !== undefined) await this.client.cancelLast();
    else this.client.drop();
    assert.doesNotMatch(await ending, /HTTP 5|INTERNAL/);
  }

  /** The edit has to land exactly once, whether or not the first try got through. */
  private async dropDuringEdit(): Promise<void> {
    const { path, revision } = this.file;
    const requestId = `edit-${revision}`;
    const args = { path, old_str: revisionLine(revision), new_str: revisionLine(revision + 1), requestId };
    await this.giveUp("str_replace", args, false);
    await this.file.editWithBaton(this.client, { requestId });
  }
}
