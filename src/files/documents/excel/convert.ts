import { listSome, showName } from "../../../base/wording.js";
import { damaged } from "../formats.js";
import { type MarkdownWriter, tableRow, tableRule } from "../markdown.js";
import { OfficeArchive } from "../office/archive.js";
import { type Element, isTrue, type Visitors, wholeNumber } from "../office/xml.js";
import { CellReader, COLOURS } from "./cells.js";

interface SheetRow {
  readonly number: number;
  /** By column, from 0, with holes. */
  readonly cells: readonly (string | undefined)[];
}

const CELL_SEPARATOR = " | ".length;
const DECORATIONS = new Set(["drawing", "vmlDrawing", "comments", "ctrlProp"]);

function columnIndex(reference: string | undefined): number | undefined {
  const letters = /^[A-Z]{1,3}/.exec(reference ?? "")?.[0];
  return letters === undefined
    ? undefined
    : letters.split("").reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1;
}

function columnName(index: number): string {
  return (index >= 26 ? columnName(Math.floor(index / 26) - 1) : "") + String.fromCharCode(65 + (index % 26));
}

/** The table is headed by column letters and row numbers, so nothing depends on guessing which row is the header. */
async function writeSheet(
  archive: OfficeArchive,
  part: string,
  reader: CellReader,
  out: MarkdownWriter,
  onMerged: (range: string) => void,
): Promise<void> {
  const rows: SheetRow[] = [];
  const used = new Set<number>();
  let [number, characters] = [0, 0];
  const noteHidden = ({ attributes }: Element): void => {
    if (isTrue(attributes.hidden)) out.notes.add("Hidden rows and columns are shown like the others.");
  };
  const row = (element: Element): void => {
    noteHidden(element);
    number = wholeNumber(element.attributes.r) ?? number + 1;
    const cells: string[] = [];
    let column = -1;
    for (const cell of element.children) {
      column = columnIndex(cell.attributes.r) ?? column + 1;
      const shown = reader.show(cell);
      if (shown.trim() === "") continue;
      cells[column] = shown;
      used.add(column);
      characters += shown.length + CELL_SEPARATOR;
    }
    if (cells.length > 0) rows.push({ number, cells });
  };
  const visitors: Visitors = {
    row,
    col: noteHidden,
    mergeCell: ({ attributes }) => onMerged(attributes.ref ?? ""),
    conditionalFormatting: () => out.notes.add(COLOURS),
  };
  await archive.read(part, visitors, () => characters > out.room);
  if (rows.length === 0) return out.block("(empty)");
  const columns = [...used].toSorted((a, b) => a - b);
  out.block(`${tableRow(["Row", ...columns.map(columnName)])}\n${tableRule(columns.length + 1)}`);
  for (const { number: rowNumber, cells } of rows) {
    if (out.isFull) return;
    out.line(tableRow([String(rowNumber), ...columns.map((column) => cells[column] ?? "")]));
  }
}

export async function convert(bytes: Buffer, out: MarkdownWriter): Promise<void> {
  const archive = await OfficeArchive.open(bytes);
  const main = await archive.mainPart("Excel");
  const related = await archive.relationships(main);
  const sheets: Element["attributes"][] = [];
  let countsFrom1904 = false;
  await archive.read(main, {
    sheet: ({ attributes }) => void sheets.push(attributes),
    workbookPr: ({ attributes }) => void (countsFrom1904 ||= isTrue(attributes.date1904)),
  });
  const reader = new CellReader(countsFrom1904, out.notes);
  await reader.load(archive, related);

  const parts = new Map(related.map((relationship) => [relationship.id, relationship]));
  const [hidden, decorated, merged]: [string[], string[], string[]] = [[], [], []];
  for (const { name = "", id = "", state = "visible" } of sheets) {
    if (out.isFull) break;
    const part = parts.get(id);
    if (!part) throw damaged(`its sheet ${showName(name)} is missing`);
    out.heading(1, `Sheet: ${name}`);
    await writeSheet(archive, part.target, reader, out, (range) => merged.push(showName(`${name}!${range}`)));
    if (state !== "visible") hidden.push(showName(name));
    const extras = await archive.relationships(part.target);
    if (extras.some(({ type }) => DECORATIONS.has(type))) decorated.push(showName(name));
  }
  if (hidden.length > 0) out.notes.add(`These sheets are hidden in Excel: ${listSome(hidden)}.`);
  if (merged.length > 0) out.notes.add(`Merged cells have their value in the first only: ${listSome(merged, 10)}.`);
  if (decorated.length > 0)
    out.notes.add(`Charts, pictures, text boxes, controls and comments are left out of: ${listSome(decorated)}.`);
}
