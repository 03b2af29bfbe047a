import * as z from "zod";
import { LIMITS } from "../../base/limits.js";

export const prose = z.string().max(LIMITS.handoffTextCharacters);
export const title = z.string().max(LIMITS.handoffTitleCharacters);
export const taskId = z.string().optional();
export const since = z.int().min(0).optional();

/** Who a directive is for, and what it says. */
export const address = { handoffTo: z.string().optional(), directives: prose.optional() };
