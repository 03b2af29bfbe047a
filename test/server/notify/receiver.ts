import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { vi } from "vitest";
import { listenOnLoopback } from "../../support/tls.js";

export type Answer = number | "hang" | "reset";

/** A webhook on loopback. It gives these answers in turn, and 200 from then on. */
export async function startReceiver(...answers: Answer[]) {
  const requests: { url?: string; headers: IncomingHttpHeaders; body: string }[] = [];
  const receive = async (request: IncomingMessage, response: ServerResponse) => {
    requests.push({ url: request.url, headers: request.headers, body: await text(request) });
    const answer = answers.shift() ?? 200;
    if (answer === "reset") response.destroy();
    else if (answer !== "hang") response.writeHead(answer, { Location: "/elsewhere" }).end();
  };
  const server = createServer((request, response) => void receive(request, response));
  const url = `http://127.0.0.1:${await listenOnLoopback(server)}/SECRET-topic`;
  const bodies = () => requests.map(({ body }) => body);
  const received = (amount: number) => vi.waitUntil(() => requests.length >= amount, { timeout: 60_000, interval: 10 });
  return { url, requests, bodies, received };
}
