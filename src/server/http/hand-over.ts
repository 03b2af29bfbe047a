import cluster from "node:cluster";
import type { Server, ServerResponse } from "node:http";
import { Server as SocketServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../base/clock.js";

/**
 * Gives the step that moves clients to the next process on the same port, as in `pm2 reload`. Closing an idle
 * connection would race with its client's next request, which is a POST and is not retried. So each reply asks its
 * client to hang up, and only connections that stay silent for a moment are left to be closed.
 */
export function prepareHandOver(server: Server): () => Promise<void> {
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
    await Promise.race([closed, sleep(2 * SECOND, undefined, { ref: false })]);
  };
}
