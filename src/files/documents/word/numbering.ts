// A file stores no list numbers. Word counts them out from the definitions in numbering.xml, and so does this.
import { bulletOf } from "../office/symbols.js";
import { child, descendants, type Element, isOn, valueOf, type Visitors, wholeNumber } from "../office/xml.js";
import { spellNumber } from "./number-formats.js";
import type { Styles } from "./styles.js";

export interface ListLabel {
  /** Such as `1.2`, `(a)`, `Article IV` or `-`. */
  readonly text: string;
  readonly depth: number;
}

interface ListLevel {
  readonly definition: Element | undefined;
  readonly restartAt: number | undefined;
}

interface NumberedList {
  readonly levels: readonly ListLevel[];
  /** Lists of one abstract definition share their counters: that is how one continues another. */
  readonly counters: (number | undefined)[];
  /** The levels at which this list has had an item. */
  readonly begun: Set<number>;
}

const LEVELS = 9;
const startOf = (level: ListLevel | undefined): number =>
  level?.restartAt ?? wholeNumber(valueOf(level?.definition, "start")) ?? 0;
const atDepth = (parent: Element | undefined, name: string, depth: number): Element | undefined =>
  parent?.children.find((inner) => inner.name === name && inner.attributes.ilvl === String(depth));

export class Numbering {
  readonly #abstracts = new Map<string | undefined, Element>();
  readonly #instances = new Map<string | undefined, Element>();
  readonly #lists = new Map<string, NumberedList>();
  readonly #counters = new Map<Element | undefined, NumberedList["counters"]>();

  constructor(
    private readonly styles: Styles,
    private readonly notes: Set<string>,
  ) {}

  /** For the elements of numbering.xml. */
  readonly visitors: Visitors = {
    abstractNum: (element) => this.#abstracts.set(element.attributes.abstractNumId, element),
    num: (element) => this.#instances.set(element.attributes.numId, element),
  };

  /** Counts a paragraph, given with its styles, and gives its label. Call it once for each, in reading order. */
  next(lineage: readonly Element[]): ListLabel | undefined {
    const inherited = (name: string): string | undefined =>
      lineage.map((holder) => valueOf(holder, "pPr", "numPr", name)).find((value) => value !== undefined);
    const id = inherited("numId");
    if (id === undefined || id === "0") return undefined;
    const list = this.#lists.get(id) ?? this.#resolve(id);
    const depth =
      wholeNumber(valueOf(lineage[0], "pPr", "numPr", "ilvl")) ??
      linkedDepth(list, lineage) ??
      wholeNumber(inherited("ilvl")) ??
      0;
    const definition = list.levels[depth]?.definition;
    if (!definition) return undefined;
    advance(list, depth);
    if (valueOf(definition, "numFmt") !== "bullet") return { text: this.#spell(list, definition), depth };
    const font = child(definition, "rPr", "rFonts")?.attributes.ascii;
    return { text: bulletOf(valueOf(definition, "lvlText") ?? "", font), depth };
  }

  #spell({ levels, counters }: NumberedList, definition: Element): string {
    const isLegal = isOn(child(definition, "isLgl"));
    return (valueOf(definition, "lvlText") ?? "").slice(0, 200).replaceAll(/%([1-9])/g, (_, digit: string) => {
      const level = levels[Number(digit) - 1];
      const value = counters[Number(digit) - 1] ?? startOf(level);
      const own = descendants(level?.definition, "numFmt").at(-1)?.attributes.val ?? "decimal";
      const spelled = spellNumber(value, isLegal && own !== "decimalZero" ? "decimal" : own);
      if (spelled === undefined)
        this.notes.add("Some list numbers are shown in digits where Word spells them another way.");
      return spelled ?? String(value);
    });
  }

  #resolve(id: string): NumberedList {
    const abstractOf = (listId: string | undefined): Element | undefined =>
      this.#abstracts.get(valueOf(this.#instances.get(listId), "abstractNumId"));
    const link = valueOf(abstractOf(id), "numStyleLink");
    const abstract = abstractOf(link === undefined ? id : this.styles.listOf(link));
    const levels = Array.from({ length: LEVELS }, (_, depth) => {
      const override = atDepth(this.#instances.get(id), "lvlOverride", depth);
      return {
        definition: child(override, "lvl") ?? atDepth(abstract, "lvl", depth),
        restartAt: wholeNumber(valueOf(override, "startOverride")),
      };
    });
    const list = { levels, counters: this.#counters.get(abstract) ?? [], begun: new Set<number>() };
    this.#counters.set(abstract, list.counters);
    this.#lists.set(id, list);
    return list;
  }
}

/** A level can name the style whose paragraphs it numbers, as with numbered headings. */
function linkedDepth({ levels }: NumberedList, lineage: readonly Element[]): number | undefined {
  return lineage
    .slice(1)
    .map((style) => levels.findIndex(({ definition }) => valueOf(definition, "pStyle") === style.attributes.styleId))
    .find((depth) => depth >= 0);
}

function advance({ levels, counters, begun }: NumberedList, depth: number): void {
  for (const [index, level] of levels.entries()) {
    const current = counters[index];
    if (index > depth) {
      const restartsAfter = wholeNumber(valueOf(level.definition, "lvlRestart")) ?? index;
      if (depth < restartsAfter) counters[index] = undefined;
      continue;
    }
    const restarts = level.restartAt !== undefined && !begun.has(index);
    if (current === undefined || (restarts && index === depth)) counters[index] = startOf(level);
    else if (index === depth) counters[index] = current + 1;
  }
  begun.add(depth);
}
