import cluster from "node:cluster";
import { destination, type Logger, pino } from "pino";

/** Standard error, because under --stdio standard output belongs to the protocol. */
export function createLogger(level: string): Logger {
  const redact = ["*.headers", "*.*.headers", "*.token", "*.secret"];
  // In cluster mode pm2 collects what goes through process.stderr, while descriptor 2 leads to pm2's own log.
  const output = cluster.isWorker ? process.stderr : destination({ fd: 2, sync: true });
  return pino({ level, base: undefined, redact }, output);
}
