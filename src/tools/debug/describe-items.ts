import { Budget } from "../../base/budget.js";
import { showName } from "../../base/wording.js";
import type { Frame, Variable } from "../../debug/debugger.js";

export type NamedFrame = Frame & { readonly frameId: string };

export function showPlace({ function: name, path, line }: Frame): string {
  return path === undefined ? showName(name) : `${showName(path)}${line ? `:${line}` : ""} (${showName(name)})`;
}

export const showFrame = (frame: NamedFrame): string => `${frame.frameId} ${showPlace(frame)}`;

export function showVariable({ name, key, type, value }: Variable): string {
  return showName(`${name}${key ? ` (key ${key})` : ""}${type ? `: ${type}` : ""} = ${value}`);
}

/** The first items, as many as fit in a reply. */
export function fitting<Item>(items: readonly Item[], bytes?: number): Item[] {
  const budget = new Budget(bytes);
  const cut = items.findIndex((item) => !budget.take(item));
  return items.slice(0, cut === -1 ? undefined : cut);
}
