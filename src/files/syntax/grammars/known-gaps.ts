import type { Grammar } from "../languages.js";

/** Macros that stand alone on a line. A parser takes one for the start of the declaration that follows. */
const LONE_MACRO = /^[ \t]*(?:(?:[A-Z_]*_)?(?:BEGIN|END)_(?:C_)?(?:DECLS|NAMESPACE)[A-Z_]*|Q_OBJECT|Q_GADGET)[ \t]*$/gm;
/** With `class SHOP_API Cart {`, a parser sees a function and loses the members. */
const EXPORT_MACRO =
  /\b((?:class|struct)[ \t]+)([A-Z][A-Z\d_]*_(?:API|EXPORT|PUBLIC))(?=[ \t]+(?!final\b)\w+\s*(?:final\s*)?[:{])/g;
/** The two halves of `extern "C" { … }`, each in an `#ifdef __cplusplus` of its own. */
const LINKAGE_HALF =
  /^(#[ \t]*if[^\n]{0,20}__cplusplus\)?[ \t]*\r?\n)[ \t]*(extern "C"\s*\{|\})(?=[^\n]*\n#[ \t]*endif)/gm;

const blank = (text: string): string => text.replaceAll(/[^\r\n]/g, " ");

function withoutSplitLinkage(text: string): string {
  let open = 0;
  const blanked = text.replaceAll(LINKAGE_HALF, (whole, condition: string, half: string) => {
    open += half === "}" ? -1 : 1;
    return condition + blank(whole.slice(condition.length));
  });
  return open === 0 ? blanked : text;
}

/** Blanks out valid syntax that a grammar does not know, keeping every offset. */
export function withoutKnownGaps(grammar: Grammar, text: string): string {
  if (grammar === "typescript" || grammar === "tsx") return text.replaceAll("export type *", "export      *");
  if (grammar !== "c" && grammar !== "cpp") return text;
  return withoutSplitLinkage(text)
    .replaceAll(LONE_MACRO, blank)
    .replaceAll(EXPORT_MACRO, (_, keyword: string, macro: string) => keyword + blank(macro));
}
