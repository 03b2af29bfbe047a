import * as z from "zod";
import { LIMITS } from "../base/limits.js";

/** The optional arguments for which `""` is a value. Any other counts as absent when it is `""`. */
export const KEEPS_EMPTY = z.registry<{ keepsEmpty: true }>();

/** Optional text for which `""` means something, such as clearing a field. */
export function optionalOrEmpty(text: z.ZodString): z.ZodOptional<z.ZodString> {
  return text.optional().register(KEEPS_EMPTY, { keepsEmpty: true });
}

// Arguments that many tools share. The server's instructions explain them once, which keeps the tool list small.

export const flag = z.boolean().default(false);
export const pathArgument = z.string();
/** An empty list is refused, so that it can never be taken for "all". */
export const pathList = z.array(pathArgument).min(1);
export const cursor = z.string().optional();
export const expectedHash = z.string().optional();
/** An id or the like. It is bounded, since an error may repeat it. */
export const shortName = z.string().max(200);
export const requestId = shortName.optional();

/** What every tool that writes files takes. */
export const changeOptions = { dryRun: z.boolean().optional(), force: z.boolean().optional(), requestId };

// Those of the handoff tools.

export const prose = z.string().max(LIMITS.handoffTextCharacters);
export const title = z.string().max(LIMITS.handoffTitleCharacters);
export const taskId = z.string().optional();
export const since = z.int().min(0).optional();

/** Who a directive is for, and what it says. */
export const directiveArguments = { handoffTo: z.string().optional(), directives: optionalOrEmpty(prose) };

/** Lowers a value to its limit, with the note that says so. */
export function lowered(name: string, value: number, limit: number): { value: number; notes: string[] } {
  if (value <= limit) return { value, notes: [] };
  return { value: limit, notes: [`${name} was lowered from ${value} to its limit of ${limit}.`] };
}
