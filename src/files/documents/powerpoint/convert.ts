import { listSome } from "../../../base/wording.js";
import { damaged } from "../formats.js";
import { type MarkdownWriter, placeholder, plainText, writeTable } from "../markdown.js";
import { OfficeArchive, type Relationship } from "../office/archive.js";
import { describeGraphic } from "../office/graphics.js";
import { child, descendants, type Element, isTrue } from "../office/xml.js";
import { paragraphsOf, type SlideContext } from "./text.js";

/** A slide, its page of notes, or the layout or master behind it. */
interface Sheet extends SlideContext {
  readonly root: Element | undefined;
  readonly shapes: readonly Element[];
}

const placeholderOf = (shape: Element): Element["attributes"] | undefined =>
  child(shape, "nvSpPr", "nvPr", "ph")?.attributes;
/** Such as `title`, `body` or `sldNum`. Undefined for a shape that fills no place of the layout. */
const roleOf = (shape: Element): string | undefined => placeholderOf(shape) && (placeholderOf(shape)?.type ?? "body");
const isTitle = (shape: Element): boolean => roleOf(shape) === "title" || roleOf(shape) === "ctrTitle";
/** A cell that a merged one covers keeps its text, which nobody sees. */
const isCovered = ({ attributes }: Element): boolean => isTrue(attributes.hMerge) || isTrue(attributes.vMerge);

/** In the order of the file, which is also the one in which a screen reader takes them. */
function shapesIn(group: Element | undefined): Element[] {
  return (group?.children ?? []).flatMap((shape) => {
    if (isTrue(child(shape.children[0], "cNvPr")?.attributes.hidden)) return [];
    if (shape.name === "AlternateContent") return shapesIn(shape.children[0]);
    if (shape.name === "grpSp") return shapesIn(shape);
    return ["sp", "pic", "graphicFrame"].includes(shape.name) ? [shape] : [];
  });
}

class Presentation {
  /** Layouts and masters by part. Many slides share each. */
  readonly #templates = new Map<string, Sheet>();
  /** The text on those that shows through on some slide. */
  readonly background = new Set<string>();

  constructor(
    private readonly archive: OfficeArchive,
    private readonly out: MarkdownWriter,
  ) {}

  async read(part: string): Promise<Sheet> {
    let root: Element | undefined;
    const keep = (element: Element): void => void (root = element);
    await this.archive.read(part, { sld: keep, notes: keep, sldLayout: keep, sldMaster: keep });
    const related = await this.archive.relationships(part);
    return { root, shapes: shapesIn(child(root, "cSld", "spTree")), related, notes: this.out.notes };
  }

  async write(slide: Sheet): Promise<void> {
    const layout = await this.#template(slide, "slideLayout");
    const master = layout && (await this.#template(layout, "slideMaster"));
    const title = slide.shapes.find(isTitle);
    const heading = paragraphsOf(child(title, "txBody"), slide).join(" ");
    if (heading !== "") this.out.heading(2, heading);
    for (const shape of slide.shapes) {
      if (shape === title || roleOf(shape) === "sldNum") continue;
      if (shape.name === "sp")
        this.#writeLines(paragraphsOf(child(shape, "txBody"), slide, listStylesOf(shape, layout, master)));
      else await this.#writeGraphic(shape, slide);
    }
    const notesPart = partOf(slide.related, "notesSlide");
    const page = notesPart === undefined ? undefined : await this.read(notesPart);
    const spoken = page ? textOf(page, "body") : [];
    if (spoken.length > 0) this.#writeLines(["Speaker notes:", ...spoken]);

    const showsTemplate = (sheet: Sheet): boolean => isTrue(sheet.root?.attributes.showMasterSp ?? "1");
    const behind = layout && showsTemplate(slide) ? [layout, ...(master && showsTemplate(layout) ? [master] : [])] : [];
    for (const line of behind.flatMap((sheet) => textOf(sheet, undefined))) this.background.add(line);
  }

  async #template({ related }: Sheet, type: string): Promise<Sheet | undefined> {
    const part = partOf(related, type);
    if (part === undefined) return undefined;
    const sheet = this.#templates.get(part) ?? (await this.read(part));
    this.#templates.set(part, sheet);
    return sheet;
  }

  #writeLines(lines: readonly string[]): void {
    if (lines.length > 0) this.out.block(plainText(lines.join("\n")));
  }

  async #writeGraphic(shape: Element, slide: Sheet): Promise<void> {
    const cellsOf = (row: Element): string[] =>
      descendants(row, "tc").map((cell) =>
        isCovered(cell) ? "" : paragraphsOf(child(cell, "txBody"), slide).join("\n"),
      );
    const rows = descendants(shape, "tr").map(cellsOf);
    if (rows.length > 0) return writeTable(this.out, rows);
    // The text of SmartArt is in a part of its own.
    const dataId = descendants(shape, "relIds")[0]?.attributes.dm;
    const points: string[] = [];
    await this.archive.readRelated(
      slide.related.filter(({ id }) => id === dataId),
      "diagramData",
      { pt: (point) => points.push(...paragraphsOf(child(point, "t"), slide)) },
    );
    this.out.block(
      points.length > 0 ? placeholder("Diagram", points.join("; ")) : describeGraphic(shape, this.out.notes),
    );
  }
}

const partOf = (related: readonly Relationship[], wanted: string): string | undefined =>
  related.find(({ type }) => type === wanted)?.target;

const textOf = (sheet: Sheet, role: string | undefined): string[] =>
  sheet.shapes
    .filter((shape) => roleOf(shape) === role)
    .flatMap((shape) => paragraphsOf(child(shape, "txBody"), sheet));

/** A shape that fills a place of the layout has its bullets from that place, and else from the master. */
function listStylesOf(shape: Element, layout: Sheet | undefined, master: Sheet | undefined): (Element | undefined)[] {
  const index = placeholderOf(shape)?.idx;
  const place = index === undefined ? undefined : layout?.shapes.find((other) => placeholderOf(other)?.idx === index);
  const usual = roleOf(shape) === "body" ? child(master?.root, "txStyles", "bodyStyle") : undefined;
  return [child(place, "txBody", "lstStyle"), usual];
}

export async function convert(bytes: Buffer, out: MarkdownWriter): Promise<void> {
  const archive = await OfficeArchive.open(bytes);
  const main = await archive.mainPart("PowerPoint");
  const parts = new Map((await archive.relationships(main)).map(({ id, target }) => [id, target]));
  // Each section has a list of the same name, after the real one.
  let slides: readonly Element[] | undefined;
  await archive.read(main, { sldIdLst: ({ children }) => void (slides ??= children) });

  const presentation = new Presentation(archive, out);
  const [hidden, commented]: [string[], string[]] = [[], []];
  for (const [index, { attributes }] of (slides ?? []).entries()) {
    if (out.isFull) break;
    const number = String(index + 1);
    const part = parts.get(attributes.id ?? "");
    if (part === undefined) throw damaged(`its slide ${number} is missing`);
    const slide = await presentation.read(part);
    out.heading(1, `Slide ${number}`);
    await presentation.write(slide);
    if (!isTrue(slide.root?.attributes.show ?? "1")) hidden.push(number);
    if (partOf(slide.related, "comments") !== undefined) commented.push(number);
  }
  if (presentation.background.size > 0)
    out.block(placeholder("Slide background", [...presentation.background].join(" / ")));
  if (hidden.length > 0) out.notes.add(`Slides that are hidden in a show: ${listSome(hidden, 20)}.`);
  if (commented.length > 0) out.notes.add(`Comments are left out of these slides: ${listSome(commented, 20)}.`);
}
