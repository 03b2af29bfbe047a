import { destination, type Logger, pino } from "pino";

/** Standard error, because under --stdio standard output belongs to the protocol. */
export function createLogger(level: string): Logger {
  const redact = ["*.headers", "*.*.headers", "*.token", "*.secret"];
  return pino({ level, base: undefined, redact }, destination({ fd: 2, sync: true }));
}
