import * as z from "zod";
import { BatonError, messageOf } from "../../base/errors.js";
import { CODE_CONFIG } from "./code.js";
import { readSettingsFile } from "./read-text.js";
import { RUN_CONFIG } from "./run.js";
import { SIGN_IN_CONFIG } from "./sign-in.js";

const CONFIG = z.strictObject({
  tools: z
    .strictObject({
      hide: z.array(z.string()).default([]),
      descriptions: z.record(z.string(), z.string().min(1)).default({}),
    })
    .prefault({}),
  ...SIGN_IN_CONFIG,
  ...RUN_CONFIG,
  ...CODE_CONFIG,
});

/** What does not fit a variable. */
export type Config = z.output<typeof CONFIG>;

export function loadConfig(path: string | undefined): Config {
  const parsed = CONFIG.safeParse(path === undefined ? {} : readJson(path));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw badConfig(`${path}: ${issue?.path.join(".") || "top level"}: ${issue?.message}.`);
}

function readJson(path: string): unknown {
  const text = readSettingsFile(path);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw badConfig(`${path} is not valid JSON: ${messageOf(error).replaceAll(/\s+/g, " ")}.`);
  }
}

function badConfig(message: string): BatonError {
  return new BatonError("INVALID_ARGUMENT", message, "See docs/settings.md.");
}
