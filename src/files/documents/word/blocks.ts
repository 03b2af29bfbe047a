import { child, descendants, type Element, valueOf, wholeNumber } from "../office/xml.js";
import { markScripts } from "../superscripts.js";
import type { Numbering } from "./numbering.js";
import { runText, type TextRunContext, TRACKED_CHANGES } from "./runs.js";
import { headingLevel, type Styles } from "./styles.js";

export type WordBlock =
  | { readonly kind: "paragraph"; readonly text: string }
  | { readonly kind: "heading" | "item"; readonly text: string; readonly level: number }
  | { readonly kind: "table"; readonly rows: readonly (readonly string[])[] };

/** Word's own limit. */
const MOST_COLUMNS = 63;

const blanks = (amount: number): string[] => Array.from({ length: Math.min(amount, MOST_COLUMNS) }, () => "");

/** Turns paragraphs and tables into blocks. They must come in reading order, for the list numbers. */
export class BlockReader {
  readonly #context: Omit<TextRunContext, "formatsOf">;
  /** The text of paragraphs whose end was deleted, which runs on into the next one. */
  #carried = "";

  constructor(
    private readonly styles: Styles,
    private readonly numbering: Numbering,
    context: Omit<TextRunContext, "boxText" | "formatsOf">,
  ) {
    this.#context = { ...context, boxText: (box) => this.textOf(box).replaceAll("\n", " ") };
  }

  read(element: Element): WordBlock[] {
    if (element.name === "p") return this.#paragraph(element);
    if (element.name === "tbl") return [...this.flush(), ...this.#table(element)];
    return element.children.flatMap((inner) => this.read(inner));
  }

  /** The text that is still to run on, where no paragraph follows. */
  flush(): WordBlock[] {
    const text = this.#carried;
    this.#carried = "";
    return text === "" ? [] : [{ kind: "paragraph", text }];
  }

  /** For places that cannot hold blocks: a cell, a note or a text box. */
  textOf(container: Element): string {
    return [...this.read(container), ...this.flush()]
      .flatMap((block) => (block.kind === "table" ? block.rows.map((cells) => cells.join("; ")) : [block.text]))
      .join("\n");
  }

  #paragraph(paragraph: Element): WordBlock[] {
    const carried = this.#carried;
    this.#carried = "";
    const lineage = this.styles.lineage(paragraph);
    const formatsOf = (run: Element): Element[] => [...this.styles.lineage(run), ...lineage.slice(1)];
    const content = carried + markScripts(runText(paragraph, { ...this.#context, formatsOf }).replaceAll("~~~~", ""));
    const mark = child(paragraph, "pPr", "rPr");
    if (child(mark, "del") ?? child(mark, "moveFrom")) {
      this.#context.notes.add(TRACKED_CHANGES);
      this.#carried = content;
      return [];
    }
    const isSectionBreak = content === "" && child(paragraph, "pPr", "sectPr") !== undefined;
    const label = isSectionBreak ? undefined : this.numbering.next(lineage);
    const text = `${label?.text ?? ""} ${content.trim()}`.trim();
    if (text === "") return [];
    const level = headingLevel(lineage);
    if (level !== undefined) return [{ kind: "heading", text, level }];
    return [label?.text.trim() ? { kind: "item", text, level: label.depth } : { kind: "paragraph", text }];
  }

  #table(table: Element): WordBlock[] {
    const rows = descendants(table, "tr").flatMap((row) => {
      if (child(row, "trPr", "del")) {
        this.#context.notes.add(TRACKED_CHANGES);
        return [];
      }
      // A merged cell is followed by empty ones, so that the columns stay aligned.
      const cells = descendants(row, "tc").flatMap((cell) => [
        this.textOf(cell),
        ...blanks((wholeNumber(valueOf(cell, "tcPr", "gridSpan")) ?? 1) - 1),
      ]);
      return [[...blanks(wholeNumber(valueOf(row, "trPr", "gridBefore")) ?? 0), ...cells]];
    });
    return rows.length > 0 ? [{ kind: "table", rows }] : [];
  }
}
