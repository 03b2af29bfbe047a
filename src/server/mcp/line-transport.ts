import type { Readable, Writable } from "node:stream";
import {
  isJSONRPCRequest,
  type JSONRPCMessage,
  parseJSONRPCMessage,
  type RequestId,
  type Transport,
} from "@modelcontextprotocol/server";
import { type BatonError, describeError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { formatBytes } from "../../base/wording.js";
import { dropNullArguments, faultOf } from "../request-body.js";

const LINE_FEED = 0x0a;
const END_BYTES = 256;
const ID = String.raw`"id"\s*:\s*(\d{1,15}|"[\w .:/-]*")`;
const PLAIN_FIELD = String.raw`"\w+"\s*:\s*"[^"\\]*"`;
const ID_IN_HEAD = new RegExp(String.raw`^\s*\{\s*(?:${PLAIN_FIELD}\s*,\s*)*${ID}\s*,`);
const ID_IN_TAIL = new RegExp(String.raw`,\s*${ID}(?:\s*,\s*${PLAIN_FIELD})*\s*\}\s*$`);

export const REQUEST_TOO_LARGE =
  `TOO_LARGE: A request may have ${formatBytes(LIMITS.requestBytes)}. ` +
  'Write a large file in parts, with mode "append".';

/** Clients write the id before the parameters or after them, so it is near one end of a message. */
function idNearEnds(head: Buffer, tail: Buffer): RequestId | undefined {
  const id = (ID_IN_HEAD.exec(head.toString()) ?? ID_IN_TAIL.exec(tail.toString()))?.[1];
  return id?.startsWith('"') ? id.slice(1, -1) : id === undefined ? undefined : Number(id);
}

/**
 * MCP on stdio: one message a line. The SDK's own transport copies an unfinished line again for each piece that
 * arrives, and ends the connection at one that is too long. This one refuses just that message.
 */
export class LineTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Sees each message first, before it is checked. One for which it returns true goes no further. */
  intercept?: (message: unknown) => boolean;

  private pieces: Buffer[] = [];
  private lineBytes = 0;
  private isClosed = false;

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
  ) {}

  async start(): Promise<void> {
    const close = (): void => void this.close();
    this.input.on("data", this.receive).on("end", close).on("close", close).on("error", close);
    this.output.on("error", close);
    if (this.input.readableEnded || this.input.destroyed) setImmediate(close);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (!this.isClosed) this.output.write(`${JSON.stringify(message)}\n`);
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    this.input.off("data", this.receive).pause();
    this.onclose?.();
  }

  private readonly receive = (chunk: Buffer): void => {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      this.keep(chunk.subarray(start, end));
      this.endLine();
      start = end + 1;
    }
    if (start < chunk.length) this.keep(chunk.subarray(start));
  };

  /** Of a line that is too long, only the two ends stay. */
  private keep(piece: Buffer): void {
    this.pieces.push(piece);
    this.lineBytes += piece.length;
    if (this.lineBytes <= LIMITS.requestBytes) return;
    const kept = Buffer.concat(this.pieces);
    this.pieces = [Buffer.from(kept.subarray(0, END_BYTES)), Buffer.from(kept.subarray(-END_BYTES))];
  }

  private endLine(): void {
    const { pieces, lineBytes } = this;
    [this.pieces, this.lineBytes] = [[], 0];
    if (lineBytes > LIMITS.requestBytes) {
      const id = idNearEnds(...(pieces as [Buffer, Buffer]));
      return void this.send({ jsonrpc: "2.0", id, error: { code: -32_000, message: REQUEST_TOO_LARGE } });
    }
    try {
      const line = Buffer.concat(pieces);
      const fault = faultOf(line);
      if (fault !== undefined) return this.refuse(line, fault);
      const message: unknown = JSON.parse(line.toString());
      dropNullArguments(message);
      if (!this.intercept?.(message)) this.onmessage?.(parseJSONRPCMessage(message));
    } catch (error) {
      // A line that is no JSON at all is noise, such as a blank one.
      if (!(error instanceof SyntaxError)) this.onerror?.(error as Error);
    }
  }

  /** Only a request can be answered. A line with too many values is not parsed even to find that out. */
  private refuse(line: Buffer, error: BatonError): void {
    const id =
      error.code === "TOO_LARGE"
        ? idNearEnds(line.subarray(0, END_BYTES), line.subarray(-END_BYTES))
        : requestIdIn(line);
    if (id === undefined) return this.onerror?.(error);
    const message = describeError(error);
    void this.send({ jsonrpc: "2.0", id, error: { code: -32_000, message } });
  }
}

function requestIdIn(line: Buffer): RequestId | undefined {
  const message = parseJSONRPCMessage(JSON.parse(line.toString()));
  return isJSONRPCRequest(message) ? message.id : undefined;
}
