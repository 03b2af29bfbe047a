import { linked } from "../markdown.js";
import type { Relationship } from "../office/archive.js";
import { asDrawn, bulletOf } from "../office/symbols.js";
import { child, descendants, type Element, wholeNumber } from "../office/xml.js";
import { inScript, markScripts } from "../superscripts.js";
import { spellNumber } from "../word/number-formats.js";

export interface SlideContext {
  readonly notes: Set<string>;
  readonly related: readonly Relationship[];
}

const NUMBER_FORMATS = new Map(
  Object.entries({ alphaLc: "lowerLetter", alphaUc: "upperLetter", romanLc: "lowerRoman", romanUc: "upperRoman" }),
);
const BULLETS = new Set(["buNone", "buChar", "buAutoNum", "buBlip"]);
const DEEPEST_LEVEL = 8;

function runText(run: Element, { notes, related }: SlideContext): string {
  if (run.name === "br") return "\n";
  if (descendants(run, "oMath").length > 0) notes.add("Equations are shown as their characters, without their layout.");
  const { baseline = "0", strike = "noStrike" } = child(run, "rPr")?.attributes ?? {};
  const rise = Number.parseInt(baseline);
  const plain = descendants(run, "t").reduce((all, { text }) => all + text, "");
  const fontOf = (kind: string): string | undefined => child(run, "rPr", kind)?.attributes.typeface;
  const drawn = plain.replaceAll(/([\uf000-\uf0ff]+)|[^\uf000-\uf0ff]+/g, (part, symbols?: string) =>
    asDrawn(part, (symbols && fontOf("sym")) ?? fontOf("latin"), notes),
  );
  const text = inScript(drawn, rise > 0 ? "raised" : rise < 0 ? "lowered" : undefined);
  const linkId = child(run, "rPr", "hlinkClick")?.attributes.id;
  const link = linkId === undefined ? undefined : related.find(({ id, type }) => id === linkId && type === "hyperlink");
  return linked(text && strike !== "noStrike" ? `~~${text}~~` : text, link?.target);
}

/** A scheme such as `alphaLcParenR` names the digits and then the punctuation. */
function numberLabel(scheme: string, value: number): string {
  const digits = spellNumber(value, NUMBER_FORMATS.get(scheme.slice(0, 7)) ?? "decimal") ?? String(value);
  return scheme.endsWith("ParenBoth") ? `(${digits})` : digits + (scheme.endsWith("ParenR") ? ")" : ".");
}

/**
 * A line for each paragraph of a shape or a cell, with its bullet or number.
 * @param listStyles The styles that the text inherits, the one that wins first.
 */
export function paragraphsOf(
  body: Element | undefined,
  context: SlideContext,
  listStyles: readonly (Element | undefined)[] = [],
): string[] {
  const counters: { readonly list: string; readonly value: number }[] = [];
  return descendants(body, "p").flatMap((paragraph) => {
    const runs = paragraph.children.map((run) => runText(run, context));
    const text = markScripts(runs.join("").replaceAll("~~~~", "")).trim();
    if (text === "") return [];
    const own = child(paragraph, "pPr");
    const level = Math.min(wholeNumber(own?.attributes.lvl) ?? 0, DEEPEST_LEVEL);
    const inherited = [child(body, "lstStyle"), ...listStyles].map((style) => child(style, `lvl${level + 1}pPr`));
    const properties = [own, ...inherited].flatMap((holder) => holder?.children ?? []);
    const bullet = properties.find(({ name }) => BULLETS.has(name));
    const { type = "", startAt = "1", char = "" } = bullet?.attributes ?? {};

    // A number counts on over deeper paragraphs, and starts again after any other.
    counters.length = bullet?.name === "buAutoNum" ? level + 1 : level;
    if (bullet === undefined || bullet.name === "buNone") return [text];
    const font = properties.find(({ name }) => name === "buFont")?.attributes.typeface;
    let label = bulletOf(char, font);
    if (bullet.name === "buAutoNum") {
      // Another scheme or another first number starts a new list.
      const [list, last] = [`${type} ${startAt}`, counters[level]];
      const value = last?.list === list ? last.value + 1 : (wholeNumber(startAt) ?? 1);
      counters[level] = { list, value };
      label = numberLabel(type, value);
    }
    return [`${"  ".repeat(level)}${label} ${text}`];
  });
}
