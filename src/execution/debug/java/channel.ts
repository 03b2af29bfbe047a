import type { Readable, Writable } from "node:stream";
import type * as z from "zod";
import { SECOND } from "../../../base/clock.js";
import { BatonError } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import type { DebugListener } from "../debugger.js";
import { MESSAGE } from "./messages.js";

export type RequestFields = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

const LINE_CHARACTERS = 4 * 1024 * 1024;

/** Requests to the bridge, and its answers and events, over its standard input and output. */
export class BridgeChannel {
  private readonly waiting = new Map<number, (error: Error | undefined, result?: unknown) => void>();
  private asked = 0;
  private closedFor: Error | undefined;

  constructor(
    private readonly input: Writable,
    output: Readable,
    private readonly listener: DebugListener,
  ) {
    let unfinished = "";
    output.setEncoding("utf8").on("data", (chunk: string) => {
      const [first = "", ...others] = chunk.split("\n");
      const lines = [unfinished + first, ...others];
      unfinished = lines.pop() ?? "";
      if (unfinished.length > LINE_CHARACTERS) unfinished = "";
      for (const line of lines) this.receive(line);
    });
  }

  async ask<T>(operation: string, fields: RequestFields, answer: z.ZodType<T>): Promise<T> {
    if (this.closedFor !== undefined) throw this.closedFor;
    const id = ++this.asked;
    const timer = setTimeout(() => this.waiting.get(id)?.(tooSlow()), LIMITS.debugAnswerSeconds * SECOND);
    try {
      const result = await new Promise((resolve, reject) => {
        this.waiting.set(id, (error, value) => (error ? reject(error) : resolve(value)));
        this.input.write(`${asQuery({ id, operation, ...fields })}\n`);
      });
      return answer.parse(result);
    } finally {
      clearTimeout(timer);
      this.waiting.delete(id);
    }
  }

  /** Fails every request, waiting or yet to come. */
  close(reason: Error): void {
    this.closedFor = reason;
    for (const settle of this.waiting.values()) settle(reason);
  }

  private receive(line: string): void {
    const message = parse(line);
    switch (message?.event) {
      case "paused":
        return this.listener.paused(message.stop);
      case "resumed":
        return this.listener.resumed();
      case "exited":
        return this.listener.exited(message.exitCode);
      case "answered": {
        const { id, error, result } = message;
        return this.waiting.get(id)?.(error && new BatonError(error.code, error.message, error.suggestion), result);
      }
      case undefined:
      // A JVM prints its own warnings to standard output.
    }
  }
}

function parse(line: string): z.output<typeof MESSAGE> | undefined {
  try {
    return MESSAGE.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

function asQuery(fields: RequestFields): string {
  const pairs = Object.entries(fields).flatMap(([name, value]) =>
    [value ?? []].flat().map((item): [string, string] => [name, String(item)]),
  );
  return new URLSearchParams(pairs).toString();
}

function tooSlow(): BatonError {
  return new BatonError(
    "TIMEOUT",
    `The program did not answer the debugger within ${LIMITS.debugAnswerSeconds} s.`,
    "Ask for less at a time, or end the session.",
  );
}
