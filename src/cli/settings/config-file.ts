import { readFileSync } from "node:fs";
import * as z from "zod";
import { BatonError, invalid, messageOf } from "../../base/errors.js";
import { explainSystemError } from "../../base/system-errors.js";
import { CODE_CONFIG } from "./code.js";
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

/** The configuration file: settings with too much structure for an environment variable. */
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
  return invalid(message, "See docs/settings.md.");
}

/** Reads a settings file however an editor saved it. Windows PowerShell, for one, writes UTF-16. */
export function readSettingsFile(path: string): string {
  try {
    const bytes = readFileSync(path);
    const mark = bytes.subarray(0, 2).toString("hex");
    const isLittle = mark === "fffe" || bytes[1] === 0;
    const isBig = mark === "feff" || bytes[0] === 0;
    return new TextDecoder(isBig ? "utf-16be" : isLittle ? "utf-16le" : "utf-8").decode(bytes);
  } catch (error) {
    const { message } = explainSystemError(error, `read ${path}`);
    throw invalid(message, "Name a settings file that this user can read.");
  }
}
