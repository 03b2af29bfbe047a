import { child, type Element, valueOf, wholeNumber } from "../office/xml.js";

const BODY_TEXT_LEVEL = 9;

/** Paragraph and character styles, which pass their properties on through `basedOn`. */
export class Styles {
  readonly #byId = new Map<string, Element>();

  add(style: Element): void {
    this.#byId.set(style.attributes.styleId ?? "", style);
  }

  /** The paragraph or run, then its style, then that style's ancestors. */
  lineage(element: Element): Element[] {
    const lineage = new Set([element]);
    let style = this.#byId.get(valueOf(element, "pPr", "pStyle") ?? valueOf(element, "rPr", "rStyle") ?? "");
    for (; style && !lineage.has(style); style = this.#byId.get(valueOf(style, "basedOn") ?? "")) lineage.add(style);
    return [...lineage];
  }

  /** The list that a numbering style stands for. */
  listOf(styleId: string): string | undefined {
    return valueOf(child(this.#byId.get(styleId), "pPr", "numPr"), "numId");
  }
}

/** Built-in styles keep their English names in every language of Word. Only their ids are translated. */
export function headingLevel(lineage: readonly Element[]): number | undefined {
  for (const holder of lineage) {
    const outlineLevel = wholeNumber(valueOf(holder, "pPr", "outlineLvl"));
    if (outlineLevel !== undefined) return outlineLevel < BODY_TEXT_LEVEL ? outlineLevel + 1 : undefined;
    const name = valueOf(holder, "name") ?? valueOf(holder, "pPr", "pStyle") ?? "";
    const builtIn = /^heading ?([1-9])$/i.exec(name);
    if (builtIn) return Number(builtIn[1]);
    if (holder === lineage[1] && name.toLowerCase() === "title") return 1;
  }
  return undefined;
}
