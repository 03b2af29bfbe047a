import { format, getFormatFromId } from "numfmt";
import type { OfficeArchive, Relationship } from "../office/archive.js";
import { asDrawn } from "../office/symbols.js";
import { child, type Element, isOn, isTrue, valueOf } from "../office/xml.js";
import { inScript, markScripts, scriptOf } from "../superscripts.js";

/** Excel shows these two in the reader's own order of day and month. The ISO order cannot be misread. */
const LOCAL_DATES = new Map([
  [14, "yyyy-mm-dd"],
  [22, "yyyy-mm-dd hh:mm"],
]);
const DAYS_FROM_1900_TO_1904 = 1_462;
const EXCEL_DIGITS = 15;

const struck = (text: string): string => text && `~~${text}~~`;

/** Plain or rich text, without its phonetic guides. */
function stringOf(element: Element | undefined, notes: Set<string>): string {
  const runs = element?.children.map((part) => {
    if (part.name !== "r") return part.name === "t" ? part.text : "";
    const drawn = asDrawn(child(part, "t")?.text ?? "", valueOf(part, "rPr", "rFont"), notes);
    const text = inScript(drawn, scriptOf(valueOf(part, "rPr", "vertAlign")));
    return isOn(child(part, "rPr", "strike")) ? struck(text) : text;
  });
  return markScripts(unescaped(runs?.join("") ?? ""));
}

interface CellStyle {
  readonly pattern: string | undefined;
  readonly font: string | undefined;
  readonly isStruck: boolean;
  readonly isFilled: boolean;
}

export const COLOURS = "The colours of cells are left out, with any meaning that they have.";

function unescaped(text: string): string {
  return text.replaceAll(/_x([\da-f]{4})_/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

/**
 * Shows a cell as Excel does, from the workbook's shared strings and number formats. A format that is stored only on the
 * column, as Gnumeric can, is not applied.
 */
export class CellReader {
  readonly #strings: string[] = [];
  /** By a cell's style index. */
  #styles: CellStyle[] = [];

  constructor(
    private readonly countsFrom1904: boolean,
    private readonly notes: Set<string>,
  ) {}

  async load(archive: OfficeArchive, related: readonly Relationship[]): Promise<void> {
    await archive.readRelated(related, "sharedStrings", {
      si: (item) => void this.#strings.push(stringOf(item, this.notes)),
    });
    const custom = new Map<number, string | undefined>();
    let [formats, fonts, fills]: Element[][] = [];
    await archive.readRelated(related, "styles", {
      numFmts: ({ children }) =>
        children.forEach(({ attributes }) => custom.set(Number(attributes.numFmtId), attributes.formatCode)),
      cellXfs: ({ children }) => void (formats = children),
      fonts: ({ children }) => void (fonts = children),
      fills: ({ children }) => void (fills = children),
    });
    this.#styles = (formats ?? []).map(({ attributes: { numFmtId = 0, fontId = 0, fillId = 0 } }) => {
      const id = Number(numFmtId);
      return {
        pattern: custom.get(id) ?? LOCAL_DATES.get(id) ?? getFormatFromId(id),
        font: valueOf(fonts?.[Number(fontId)], "name"),
        isStruck: isOn(child(fonts?.[Number(fontId)], "strike")),
        isFilled: child(fills?.[Number(fillId)], "patternFill")?.attributes.patternType === "solid",
      };
    });
  }

  show(cell: Element): string {
    const style = this.#styles[Number(cell.attributes.s ?? 0)];
    if (style?.isFilled) this.notes.add(COLOURS);
    const value = this.#value(cell, style?.pattern);
    // A tick is often one letter in a symbol font. Longer text in such a cell has fonts of its own, or is a formula.
    const text = value.length === 1 ? asDrawn(value, style?.font, this.notes) : value;
    // Rich text has its own formats, which win over the cell's.
    return style?.isStruck && !text.includes("~~") ? struck(text) : text;
  }

  #value(cell: Element, pattern: string | undefined): string {
    const { t: type } = cell.attributes;
    if (type === "inlineStr") return stringOf(child(cell, "is"), this.notes);
    const stored = child(cell, "v");
    const value = stored?.text ?? "";
    const formula = child(cell, "f");
    if (formula && (!stored || (value === "" && type !== "str"))) {
      this.notes.add(
        "Some formulas were saved without a result, and are shown as formulas. A spreadsheet program adds the results when it saves the file.",
      );
      return `=${formula.text || "(shared formula)"}`;
    }
    if (value === "") return "";
    if (type === "s") return this.#strings[Number(value)] ?? "";
    if (type === "b") return isTrue(value) ? "TRUE" : "FALSE";
    const isNumber = (type === undefined || type === "n") && Number.isFinite(Number(value));
    return isNumber ? this.#number(Number(value), pattern) : unescaped(value);
  }

  #number(value: number, pattern: string | undefined): string {
    // Excel's General format drops digits to fit the column, which would spoil a long id.
    const plain = String(Number(value.toPrecision(EXCEL_DIGITS)));
    if (!pattern || /^(?:general|@)$/i.test(pattern)) return plain;
    try {
      const isDay = this.countsFrom1904 && /[dy]|mmm/i.test(pattern.replaceAll(/"[^"]*"|\[[^\]]*\]|\\./g, ""));
      const show = (number: number): string => format(pattern, number, { nbsp: false, throws: true });
      const text = show(isDay ? value + DAYS_FROM_1900_TO_1904 : value);
      // A format such as `0;[Red]0` tells a loss by its colour alone.
      const hidesSign =
        value < 0 && /;\[(?!\$)/.test(pattern) && /[1-9]/.test(text) && text.trim() === show(-value).trim();
      return hidesSign ? `-${text.trim()}` : text;
    } catch {
      this.notes.add("Some numbers are shown plain, because their format could not be applied.");
      return plain;
    }
  }
}
