import { count } from "../../base/wording.js";
import { type Declaration, compactSource, type TextSpan } from "./declaration.js";

const VALUE_CHARACTERS = 60;
const OUTLINE_KEYS = 300;

/** A key of JSON or YAML, or an item of a list, which is named by its index. */
export function keyDeclaration(
  name: string | number,
  span: TextSpan,
  value: string,
  children: readonly Declaration[],
): Declaration {
  return {
    name: String(name),
    kind: typeof name === "number" ? "item" : "key",
    signature: `${compactSource(String(name))}: ${compactSource(value, VALUE_CHARACTERS)}`,
    ...span,
    decorated: span,
    documented: span,
    children,
  };
}

export const describeMap = (size: number): string => `{${count(size, "key")}}`;
export const describeList = (size: number): string => `[${count(size, "item")}]`;

/** As many whole levels of keys as make a short outline, and at least the top one. */
export function topLevels(keys: readonly Declaration[]): { declarations: readonly Declaration[]; note?: string } {
  let [levels, total, level] = [0, 0, keys];
  while (level.length > 0 && (levels === 0 || total + level.length <= OUTLINE_KEYS)) {
    [levels, total, level] = [levels + 1, total + level.length, level.flatMap((key) => key.children)];
  }
  if (level.length === 0) return { declarations: keys };
  const cut = (from: readonly Declaration[], left: number): Declaration[] =>
    left === 0 ? [] : from.map((key) => ({ ...key, children: cut(key.children, left - 1) }));
  const note = `Keys are shown ${count(levels, "level")} deep. Read deeper ones with symbol, such as "outer.inner".`;
  return { declarations: cut(keys, levels), note };
}
