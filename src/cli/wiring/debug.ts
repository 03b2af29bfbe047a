import type { OptIn, OptInParts } from "./opt-in.js";

export async function wireDebug(_parts: OptInParts, _run: OptIn | undefined): Promise<OptIn | undefined> {
  return undefined;
}
