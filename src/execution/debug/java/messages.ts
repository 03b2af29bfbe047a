// The bridge's messages. It shares a sandbox with an untrusted program, so every message is checked.
import * as z from "zod";

const text = z.string().max(8_000);
const optionalText = text.optional();
const pageOf = <Item extends z.ZodType>(item: Item) => z.object({ items: z.array(item), total: z.int() });

const stop = z.object({
  reason: z.enum(["entry", "breakpoint", "exception", "step", "pause", "restart"]),
  threadId: z.string().regex(/^\d{1,20}$/),
  thread: text,
  breakpointId: optionalText,
  exception: optionalText,
  conditionError: optionalText,
});

const refusal = z.object({
  code: z.enum(["INVALID_ARGUMENT", "NOT_FOUND", "CONFLICT", "TOO_LARGE", "CHECK_FAILED", "UNAVAILABLE"]),
  message: text,
  suggestion: text,
});

export const MESSAGE = z.discriminatedUnion("event", [
  z.object({ event: z.literal("paused"), stop }),
  z.object({ event: z.literal("resumed") }),
  z.object({ event: z.literal("exited"), exitCode: z.int().optional() }),
  z.object({ event: z.literal("answered"), id: z.int(), result: z.unknown().optional(), error: refusal.optional() }),
]);

const variable = z.object({ name: text, type: optionalText, value: text, key: optionalText });

export const NOTHING = z.undefined();
export const BINDINGS = z.array(z.object({ id: text, state: z.enum(["set", "pending", "noCode"]) }));
export const THREADS = pageOf(z.object({ threadId: text, name: text, state: text }));
export const STACK = pageOf(z.object({ function: text, source: optionalText, line: z.int().optional() }));
export const VARIABLES = pageOf(variable).extend({ subject: variable.optional() });
export const RELEASE = z.int().optional();
export const SWAPPED = z.object({
  swapped: z.array(text),
  notLoaded: z.array(text),
  restarted: optionalText,
  threadsInOldCode: z.array(text),
});
