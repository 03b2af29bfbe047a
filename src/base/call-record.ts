import type { Caller } from "./caller.js";
import type { ErrorCode } from "./errors.js";

/** What is known of a finished or refused call. It holds no file content and no credential. */
export interface CallRecord {
  readonly time: number;
  readonly caller: Caller;
  readonly tool: string;
  readonly paths: readonly string[];
  readonly outcome: "ok" | ErrorCode;
  readonly durationMs: number;
  readonly replyBytes: number;
  readonly changeId?: string;
}
