import { setImmediate } from "node:timers/promises";
import type { CallRecord } from "../../base/call-record.js";
import type { Call, Caller } from "../../base/caller.js";
import { type Clock, SECOND } from "../../base/clock.js";
import { BatonError } from "../../base/errors.js";
import { checkName } from "../../base/identity.js";
import { LIMITS } from "../../base/limits.js";
import type { Log } from "../../base/log.js";
import { showName } from "../../base/wording.js";
import { requestKeyOf } from "../../files/changes/journal/requests.js";
import type { Services } from "../services.js";
import type { Reply, ToolContext } from "../tool.js";
import type { Catalogue, Entry } from "./catalogue.js";
import { type Cancellation, type Stop, withDeadline } from "./deadline.js";
import { explainFailure } from "./failures.js";
import { namedPaths } from "./named-paths.js";
import { parseArguments } from "./parse-arguments.js";
import { type Rendered, renderError, renderReply, type ToolResult } from "./result.js";

/** Where a call comes from. The `agent` argument, when there is one, replaces the caller's label. */
export interface Origin {
  readonly caller: Caller;
  readonly signal?: AbortSignal | Cancellation;
  readonly progress?: (message: string) => void;
}

export interface PipelineParts {
  readonly catalogue: Catalogue;
  readonly services: Services;
  readonly clock: Clock;
  readonly log: Log;
}

/** Refuses a call by throwing. It runs after the caller is authorised and before the tool. */
export type Gate = (entry: Entry, caller: Caller) => void;

type Outcome = Rendered & ({ readonly reply: Reply; readonly error?: never } | { readonly error: BatonError });

/** The one way that a tool runs, whoever asks: authorise, parse, run, bound the reply, record. */
export class Pipeline {
  readonly catalogue: Catalogue;
  private readonly gates: Gate[] = [];
  private readonly observers: ((record: CallRecord) => void)[] = [];
  private readonly inFlight = new Map<Promise<unknown>, Stop>();

  constructor(private readonly parts: PipelineParts) {
    this.catalogue = parts.catalogue;
  }

  addGate(gate: Gate): void {
    this.gates.push(gate);
  }

  /** The observer sees every call and refusal. It runs before the reply is sent, so it must be quick. */
  observe(observer: (record: CallRecord) => void): void {
    this.observers.push(observer);
  }

  /** Never rejects: a failure is a result. */
  async call(entry: Entry, args: unknown, origin: Origin): Promise<ToolResult> {
    return (await this.attempt(entry, args, origin)).result;
  }

  /** The same for callers within Baton, who want the reply itself or the error thrown. */
  async invoke(tool: Entry | string, args: unknown, origin: Origin): Promise<Reply> {
    const entry = typeof tool === "string" ? this.demandEntry(tool) : tool;
    const outcome = await this.attempt(entry, args, origin);
    if (outcome.error !== undefined) throw outcome.error;
    return outcome.reply;
  }

  /** Records a call of a tool that is not there. The name is left out, since it is whatever the caller sent. */
  recordUnknown(caller: Caller): void {
    const time = this.parts.clock.now();
    this.record({ time, caller, tool: "(unknown)", paths: [], outcome: "UNAVAILABLE", durationMs: 0, replyBytes: 0 });
  }

  /** Resolves once no call is running and the last is answered. Calls that take too long are asked to stop. */
  async drain(): Promise<void> {
    const reason = new BatonError("UNAVAILABLE", "Baton is shutting down.", "Call again in a moment.", {
      retryable: true,
    });
    const timer = setInterval(() => this.inFlight.forEach((stop) => stop(reason)), LIMITS.shutdownSeconds * SECOND);
    do {
      await Promise.allSettled(this.inFlight.keys());
      await setImmediate();
    } while (this.inFlight.size > 0);
    clearInterval(timer);
  }

  private demandEntry(name: string): Entry {
    const entry = this.catalogue.find(name);
    if (entry !== undefined) return entry;
    throw new BatonError("UNAVAILABLE", `There is no tool ${showName(name)}.`, "Use one that is switched on.");
  }

  private async attempt(entry: Entry, rawArgs: unknown, origin: Origin): Promise<Outcome> {
    const time = this.parts.clock.now();
    const started = performance.now();
    let { caller } = origin;
    let args = rawArgs;
    let outcome: Outcome;
    try {
      this.catalogue.authorise(entry, caller.principal);
      const { agent, ...parsed } = parseArguments(rawArgs, entry.input, entry.listing.inputSchema);
      args = parsed;
      if (typeof agent === "string" && agent.trim() !== "") caller = { ...caller, agent: checkName(agent, "agent") };
      for (const gate of this.gates) gate(entry, caller);
      const reply = await this.run(entry, parsed, { ...origin, caller });
      outcome = { reply, ...renderReply(reply) };
    } catch (thrown) {
      const error = explainFailure(thrown, entry.tool.name, this.parts.log);
      outcome = { error, ...renderError(error) };
    }

    const { changeId, files } = outcome.result.structuredContent;
    const wrote = typeof changeId === "string";
    this.record({
      time,
      caller,
      tool: entry.tool.name,
      paths: namedPaths(args, wrote ? files : undefined),
      outcome: outcome.error?.code ?? "ok",
      durationMs: performance.now() - started,
      replyBytes: outcome.bytes,
      changeId: wrote ? changeId : undefined,
    });
    return outcome;
  }

  private run({ tool }: Entry, args: Record<string, unknown>, origin: Origin): Promise<Reply> {
    const { caller, progress = () => {} } = origin;
    const { services } = this.parts;
    return withDeadline(origin.signal, tool.hints.readOnly, (signal, stop) => {
      const call: Call = { caller, tool: tool.name, signal, requestKey: requestKeyOf(caller, tool.name, args) };
      const context: ToolContext = {
        ...services,
        workspace: services.workspace.as(caller.principal),
        call,
        progress,
        callTool: (name, inner) => this.invoke(name, inner, { caller, signal, progress }),
      };
      const running = tool.run(args, context);
      const settled = (): boolean => this.inFlight.delete(running);
      this.inFlight.set(running, stop);
      running.then(settled, settled);
      return running;
    });
  }

  private record(record: CallRecord): void {
    for (const observer of this.observers) {
      try {
        observer(record);
      } catch (error) {
        this.parts.log.error({ err: error }, "A call could not be recorded");
      }
    }
  }
}
