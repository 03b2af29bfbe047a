import * as z from "zod";
import { LIMITS } from "../../base/limits.js";
import { pathArgument } from "../arguments.js";

export const sessionId = z.string().max(100).optional().describe("Needed only when you have several.");
export const threadId = z.string().max(100).optional().describe("By default the one that stopped.");
export const expression = z.string().max(LIMITS.debugExpressionCharacters).optional();

export const breakpoints = z
  .array(
    z.object({
      path: pathArgument.optional(),
      line: z.int().min(1).optional(),
      exception: z
        .string()
        .max(200)
        .regex(/^[^\s*]*$/, "must be the name of a class, such as Throwable")
        .optional()
        .describe("In place of path and line: a class, with its subclasses."),
      uncaughtOnly: z.boolean().optional(),
      condition: expression.describe('Such as i > 9 && order.name == "tea". It can call no methods.'),
    }),
  )
  .max(LIMITS.debugBreakpoints)
  .default([]);
