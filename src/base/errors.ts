export type ErrorCode =
  | "INVALID_ARGUMENT"
  | "NOT_FOUND"
  | "ALREADY_EXISTS"
  | "OUTSIDE_WORKSPACE"
  | "PROTECTED_PATH"
  | "FORBIDDEN"
  | "NO_MATCH"
  | "AMBIGUOUS_MATCH"
  | "CONFLICT"
  | "GUARDED"
  | "CLAIMED"
  | "NOT_TEXT"
  | "ENCODING"
  | "TOO_LARGE"
  | "TIMEOUT"
  | "CANCELLED"
  | "RATE_LIMITED"
  | "CHECK_FAILED"
  | "GIT_FAILED"
  | "IO_FAILED"
  | "UNAVAILABLE"
  | "INTERNAL";

export interface ErrorExtras {
  /** Whether the very same call may succeed later. */
  readonly retryable?: boolean;
  /** Facts for programs. Whatever a model needs must also be in the message. */
  readonly details?: Readonly<Record<string, unknown>>;
  /** For the operator's log only. */
  readonly cause?: unknown;
}

/** A failure whose cause is known. Its message and suggestion are shown to the caller, so they name no host path. */
export class BatonError extends Error {
  override readonly name = "BatonError";
  readonly retryable: boolean;
  readonly details: Readonly<Record<string, unknown>> | undefined;

  constructor(
    readonly code: ErrorCode,
    message: string,
    /** What the caller should do next. */
    readonly suggestion: string,
    extras: ErrorExtras = {},
  ) {
    super(message, { cause: extras.cause });
    this.retryable = extras.retryable ?? (code === "TIMEOUT" || code === "RATE_LIMITED");
    this.details = extras.details;
  }
}

export function invalid(message: string, suggestion: string): BatonError {
  return new BatonError("INVALID_ARGUMENT", message, suggestion);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** An error as one line for a caller. */
export function describeError({
  code,
  message,
  suggestion,
}: Record<"code" | "message" | "suggestion", string>): string {
  return `${code}: ${message} ${suggestion}`;
}

/** Resolves to undefined where the work fails with NOT_FOUND. */
export function unlessNotFound<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => {
    if (error instanceof BatonError && error.code === "NOT_FOUND") return undefined;
    throw error;
  });
}

export function shuttingDown(): BatonError {
  return new BatonError("UNAVAILABLE", "Baton is shutting down.", "Call again in a moment.", { retryable: true });
}
