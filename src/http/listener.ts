import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { SECOND } from "../base/clock.js";
import { BatonError, messageOf } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { systemCode } from "../base/system-errors.js";
import { prepareHandOver } from "./hand-over.js";

export interface Listener {
  readonly port: number;
  /** Takes no more connections, and ends the others once `finishCalls` has resolved and the replies are out. */
  close(finishCalls: () => Promise<void>): Promise<void>;
}

/** Longer than proxies keep an idle connection (cloudflared: 90 s), or one would reuse it just as it closes. */
const KEEP_ALIVE_MS = 100 * SECOND;
const LAST_REPLIES_MS = SECOND;

export async function listen(app: RequestListener, host: string, port: number): Promise<Listener> {
  const server = createServer(
    {
      keepAliveTimeout: KEEP_ALIVE_MS,
      headersTimeout: LIMITS.headerSeconds * SECOND,
      requestTimeout: LIMITS.requestSeconds * SECOND,
      connectionsCheckingInterval: 2 * SECOND,
    },
    app,
  );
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
