// A stand-in for a model's API. Each request waits until the test says what the model does next.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { cleanUp } from "../support/clean-up.js";

/** A call of a tool, by the name that the model knows it by. Without one, the model ends its turn. */
export interface Move {
  name: string;
  input: object | string;
  namespace?: string;
}

/** A sign-in that is not accepted, and a limit that is reached. */
export type Refusal = 401 | 429;

export interface Turn {
  url: string;
  body: any;
  headers: IncomingHttpHeaders;
  messages: unknown[];
  answer(move?: Move): void;
  refuse(status: Refusal): void;
}

/** One maker's API. */
export interface Api {
  /** The conversation so far. Undefined for a side request, such as one for a title. */
  messagesOf(body: any): unknown[] | undefined;
  /** The events that stream a move. */
  events(move: Move | undefined, id: string): object[];
  errors: Record<Refusal, object>;
}

export const ANTHROPIC: Api = {
  errors: {
    401: { type: "error", error: { type: "authentication_error", message: "Not known" } },
    429: { type: "error", error: { type: "rate_limit_error", message: "Too many" } },
  },
  messagesOf: (body) => (body.tools?.length ? body.messages : undefined),
  events: (move, id) => [
    {
      type: "message_start",
      message: {
        id: `msg_${id}`,
        type: "message",
        role: "assistant",
        model: "scripted",
        content: [],
        usage: { input_tokens: 1, output_tokens: 1 },
      },
    },
    {
      type: "content_block_start",
      index: 0,
      content_block: move
        ? { type: "tool_use", id: `toolu_${id}`, name: move.name, input: {} }
        : { type: "text", text: "" },
    },
    {
      type: "content_block_delta",
      index: 0,
      delta: move
        ? { type: "input_json_delta", partial_json: JSON.stringify(move.input) }
        : { type: "text_delta", text: "Done." },
    },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: move ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } },
    { type: "message_stop" },
  ],
};

function responseItem(move: Move | undefined, id: string) {
  if (!move) return { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
  const { input, ...tool } = move;
  return typeof input === "string"
    ? { type: "custom_tool_call", call_id: id, ...tool, input }
    : { type: "function_call", call_id: id, ...tool, arguments: JSON.stringify(input) };
}

export const OPENAI: Api = {
  errors: {
    401: { error: { code: "invalid_api_key", message: "Not known" } },
    429: { error: { type: "usage_limit_reached", message: "Too many" } },
  },
  messagesOf: (body) => body.input,
  events: (move, id) => [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item: responseItem(move, id) },
    { type: "response.completed", response: { id } },
  ],
};

export const GOOGLE: Api = {
  errors: {
    401: { error: { code: 401, status: "UNAUTHENTICATED", message: "Not known" } },
    429: {
      error: {
        code: 429,
        status: "RESOURCE_EXHAUSTED",
        message: "Too many",
        details: [
          { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId: "RequestsPerDay" }] },
        ],
      },
    },
  },
  messagesOf: (body) => (body.tools?.length ? body.contents : undefined),
  events: (move) => [
    {
      candidates: [
        {
          content: {
            role: "model",
            parts: [move ? { functionCall: { name: move.name, args: move.input } } : { text: "Done." }],
          },
          finishReason: "STOP",
        },
      ],
    },
  ],
};

export async function startModel(api: Api) {
  let answers = 0;
  const answer = (response: ServerResponse, move?: Move) => {
    const events = api.events(move, `call_${++answers}`);
    const lines = events.map(
      (event: any) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
    );
    response.writeHead(200, { "Content-Type": "text/event-stream" }).end(lines.join(""));
  };
  const server = createServer((request, response) => {
    void text(request).then((json) => {
      const body = JSON.parse(json || "{}");
      if (api.messagesOf(body) === undefined) answer(response);
      else
        server.emit("turn", {
          url: request.url,
          body,
          headers: request.headers,
          messages: api.messagesOf(body),
          answer: (move?: Move) => answer(response, move),
          refuse: (status: Refusal) =>
            response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(api.errors[status])),
        });
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    nextTurn: async (): Promise<Turn> => (await once(server, "turn"))[0],
    onTurn: (listener: (turn: Turn) => void) => void server.on("turn", listener),
  };
}
