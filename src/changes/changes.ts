import type { Changes } from "./types/changes.js";

export type * from "./types/capture.js";
export type * from "./types/changes.js";
export type * from "./types/draft.js";
export type * from "./types/history.js";
export type * from "./types/plug-ins.js";

export async function openChanges(_parts: object): Promise<Changes> {
  return { close: async () => {} } as Changes;
}
