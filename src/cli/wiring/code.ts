import type { OptIn, OptInParts } from "./opt-in.js";

export async function wireCode(_parts: OptInParts): Promise<OptIn | undefined> {
  return undefined;
}
