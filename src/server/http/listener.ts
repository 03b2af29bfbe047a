import cluster from "node:cluster";
import { once } from "node:events";
import { createServer, IncomingMessage, type Server, ServerResponse } from "node:http";
import { type AddressInfo, Server as SocketServer } from "node:net";
import type { Express } from "express";
import { SECOND } from "../../base/clock.js";
import { hasSpareDescriptors } from "../../base/descriptors.js";
import { BatonError, messageOf } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { systemCode } from "../../base/system-errors.js";
import { endsWithin } from "../../base/waiting.js";

export interface HttpListener {
  readonly port: number;
  /** Takes no more connections, and ends the others once `finishCalls` has resolved and the replies are out. */
  close(finishCalls: () => Promise<void>): Promise<void>;
}

/** Longer than proxies keep an idle connection (cloudflared: 90 s), or one would reuse it just as it closes. */
const KEEP_ALIVE_MS = 100 * SECOND;
const LAST_REPLIES_MS = SECOND;
const ALWAYS_ADMITTED = 48;
const DESCRIPTORS_FOR_WORK = 96;
const CROWDED =
  "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nConnection: close\r\n\r\nUNAVAILABLE: The server has too many connections. Try again in a moment.\n";

/**
 * Express gives each request and response its own prototype, and V8 is slow with an object whose prototype has changed.
 * These classes have that prototype from the start.
 */
function classesFor(app: Express): {
  IncomingMessage: typeof IncomingMessage;
  ServerResponse: typeof ServerResponse<IncomingMessage>;
} {
  class AppRequest extends IncomingMessage {}
  class AppResponse extends ServerResponse {}
  app.request = Object.setPrototypeOf(AppRequest.prototype, app.request) as Express["request"];
  app.response = Object.setPrototypeOf(AppResponse.prototype, app.response) as Express["response"];
  return { IncomingMessage: AppRequest, ServerResponse: AppResponse };
}

export async function listen(app: Express, host: string, port: number): Promise<HttpListener> {
  const server = createServer(
    {
      ...classesFor(app),
      keepAliveTimeout: KEEP_ALIVE_MS,
      headersTimeout: LIMITS.headerSeconds * SECOND,
      requestTimeout: LIMITS.requestSeconds * SECOND,
      connectionsCheckingInterval: 2 * SECOND,
    },
    app,
  );
  leaveRoomForWork(server);
  const handOver = prepareHandOver(server);
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw cannotListen(error, host, port);
  });

  async function close(finishCalls: () => Promise<void>): Promise<void> {
    await handOver();
    const closed = new Promise((resolve) => server.close(resolve));
    const sweep = setInterval(() => server.closeIdleConnections(), 10);
    await finishCalls();
    const deadline = setTimeout(() => server.closeAllConnections(), LAST_REPLIES_MS);
    await closed;
    clearInterval(sweep);
    clearTimeout(deadline);
  }
  return { port: (server.address() as AddressInfo).port, close };
}

/** Refuses connections that would take the last descriptors, and leave the calls on the others none to work with. */
function leaveRoomForWork(server: Server): void {
  let open = 0;
  let crowdedUntil = 0;
  const isCrowded = (now: number): boolean => {
    // The look itself takes the spare descriptors for a moment, so a flood must not repeat it for each connection.
    if (now >= crowdedUntil && !hasSpareDescriptors(DESCRIPTORS_FOR_WORK)) crowdedUntil = now + SECOND;
    return now < crowdedUntil;
  };
  server.on("connection", (socket) => {
    if (open >= ALWAYS_ADMITTED && isCrowded(performance.now())) {
      socket.write(CROWDED);
      socket.destroy();
    }
    open++;
    socket.once("close", () => open--);
  });
}

/**
 * Returns the function that moves clients to the next process on the same port, as in `pm2 reload`. Closing an idle
 * connection would race with its client's next request, which is a POST and is not retried. So each reply asks its
 * client to hang up, and only connections that stay silent for a moment are left to be closed.
 */
function prepareHandOver(server: Server): () => Promise<void> {
  if (!cluster.isWorker) return async () => {};
  const open = new Set<ServerResponse>();
  const makeLast = (response: ServerResponse): void => void (response.shouldKeepAlive = false);
  server.prependListener("request", (_request, response) => {
    if (!server.listening) makeLast(response);
    open.add(response.once("close", () => open.delete(response)));
  });

  return async () => {
    open.forEach(makeLast);
    // The HTTP server's own `close` would end the idle connections at once.
    const closed = new Promise((resolve) => SocketServer.prototype.close.call(server, resolve));
    await endsWithin(closed, 2 * SECOND);
  };
}

function cannotListen(error: unknown, host: string, port: number): BatonError {
  const unavailable = (message: string, suggestion: string): BatonError =>
    new BatonError("UNAVAILABLE", message, suggestion, { cause: error });
  switch (systemCode(error)) {
    case "EADDRINUSE":
      return unavailable(`Port ${port} is already in use.`, "Set PORT to another, or to 0 for any free one.");
    case "EACCES":
      return unavailable(`This user may not listen on port ${port}.`, "Set PORT to one above 1023.");
    default:
      return unavailable(`Cannot listen on ${host}: ${messageOf(error)}.`, "Set HOST to an address of this machine.");
  }
}
