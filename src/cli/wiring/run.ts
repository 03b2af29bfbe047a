import type { OptIn, OptInParts } from "./opt-in.js";

export async function wireRun(_parts: OptInParts, _code: OptIn | undefined): Promise<OptIn | undefined> {
  return undefined;
}
