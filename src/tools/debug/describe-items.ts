import { showName } from "../../base/wording.js";
import type { Frame, Variable } from "../../execution/debug/debugger.js";

export type NamedFrame = Frame & { readonly frameId: string };

export function showPlace({ function: name, path, line }: Frame): string {
  return path === undefined ? showName(name) : `${showName(path)}${line ? `:${line}` : ""} (${showName(name)})`;
}

export const showFrame = (frame: NamedFrame): string => `${frame.frameId} ${showPlace(frame)}`;

export function showVariable({ name, key, type, value }: Variable): string {
  return showName(`${name}${key ? ` (key ${key})` : ""}${type ? `: ${type}` : ""} = ${value}`);
}
