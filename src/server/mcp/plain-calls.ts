import {
  type ProgressToken,
  RELATED_TASK_META_KEY,
  type RequestId,
  SERVER_INFO_META_KEY,
  type Transport,
} from "@modelcontextprotocol/server";
import type { Caller } from "../../base/caller.js";
import { extend, isObject } from "../../base/collections.js";
import type { CatalogueEntry } from "../../tools/calls/catalogue.js";
import { Cancellation } from "../../tools/calls/deadline.js";
import type { Pipeline } from "../../tools/calls/pipeline.js";
import { clientNameIn, IDENTITY, progressReporter } from "./server.js";

export type Era = "legacy" | "modern";

export interface PlainCall {
  readonly id: RequestId;
  readonly entry: CatalogueEntry;
  readonly args: unknown;
  readonly progressToken: ProgressToken | undefined;
  readonly client: string | undefined;
  /** Whether it has fields that only a client of 2026 sends. */
  readonly hasEnvelope: boolean;
}

const FIELDS = new Set(["jsonrpc", "id", "method", "params"]);
const PARAMS = new Set(["name", "arguments", "_meta"]);
const RESULT_FIELDS = { legacy: {}, modern: { resultType: "complete", _meta: { [SERVER_INFO_META_KEY]: IDENTITY } } };

const isId = (value: unknown): value is RequestId => typeof value === "string" || Number.isSafeInteger(value);

const hasOnly = (value: unknown, keys: ReadonlySet<string>): value is Record<string, unknown> =>
  isObject(value) && Object.keys(value).every((key) => keys.has(key));

/** A well-formed call of a known tool that uses nothing else of the protocol. The 2026 envelope in `_meta` is not validated here. */
export function asPlainCall(message: unknown, { catalogue }: Pipeline): PlainCall | undefined {
  if (!hasOnly(message, FIELDS) || message.jsonrpc !== "2.0" || message.method !== "tools/call") return undefined;
  const { id, params } = message;
  if (!isId(id) || !hasOnly(params, PARAMS)) return undefined;
  const { name, arguments: args = {}, _meta: meta = {} } = params;
  if (typeof name !== "string" || !isObject(args) || !isObject(meta) || RELATED_TASK_META_KEY in meta) return undefined;
  const { progressToken } = meta;
  if (progressToken !== undefined && !isId(progressToken)) return undefined;
  const entry = catalogue.find(name);
  const hasEnvelope = Object.keys(meta).some((key) => key.startsWith("io.modelcontextprotocol/"));
  return entry && { id, entry, args, progressToken, client: clientNameIn(meta), hasEnvelope };
}

/**
 * Hands plain calls to the pipeline, and answers as the SDK's Server would. That Server serves every other message.
 * For a plain call it would cost more than reading a file does, mostly to check a result whose type is already known.
 */
export class PlainCalls {
  private readonly running = new Map<Cancellation, RequestId>();

  constructor(
    private readonly pipeline: Pipeline,
    private readonly caller: Caller,
    private readonly era: Era,
    private readonly transport: Pick<Transport, "send">,
  ) {}

  async serve({ id, entry, args, progressToken, client = this.caller.client }: PlainCall): Promise<void> {
    const signal = new Cancellation();
    const progress = progressReporter(progressToken, (note) => this.transport.send({ jsonrpc: "2.0", ...note }));
    this.running.set(signal, id);
    const result = await this.pipeline.call(entry, args, { caller: extend(this.caller, { client }), signal, progress });
    this.running.delete(signal);
    if (!signal.aborted)
      await this.transport.send({ result: extend(result, RESULT_FIELDS[this.era]), jsonrpc: "2.0", id });
  }

  /** Stops the call that this message cancels, if it is such a message. */
  cancelIfAsked(message: unknown): void {
    if (!isObject(message) || message.method !== "notifications/cancelled" || !isObject(message.params)) return;
    for (const [signal, id] of this.running) if (id === message.params.requestId) signal.abort();
  }

  stopAll(): void {
    for (const signal of this.running.keys()) signal.abort();
  }
}
