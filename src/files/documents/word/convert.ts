import { type MarkdownWriter, plainText, writeTable } from "../markdown.js";
import { OfficeArchive, type Relationship } from "../office/archive.js";
import type { Element } from "../office/xml.js";
import { BlockReader, type WordBlock } from "./blocks.js";
import { spellNumber } from "./number-formats.js";
import { Numbering } from "./numbering.js";
import type { NoteKind } from "./runs.js";
import { Styles } from "./styles.js";

/** Word's defaults: footnotes count 1, 2, 3 and endnotes i, ii, iii, in the order of their references. */
const MARKERS: Readonly<Record<NoteKind, (position: number) => string>> = {
  footnote: (position) => `[^${position}]`,
  endnote: (position) => `[^${spellNumber(position, "lowerRoman") ?? `end-${position}`}]`,
  comment: (position) => `[^comment-${position}]`,
};

function writeBlock(out: MarkdownWriter, block: WordBlock, previous: WordBlock | undefined): void {
  if (block.kind === "table") {
    writeTable(out, block.rows);
  } else if (block.kind === "heading") {
    out.heading(block.level, block.text);
  } else if (block.kind === "item") {
    const indent = "  ".repeat(block.level);
    const item = indent + plainText(block.text).replaceAll("\n", `\n${indent}  `);
    if (previous?.kind === "item") out.line(item);
    else out.block(item);
  } else {
    out.block(plainText(block.text));
  }
}

export async function convert(bytes: Buffer, out: MarkdownWriter): Promise<void> {
  const archive = await OfficeArchive.open(bytes);
  const main = await archive.mainPart("Word");
  const related = await archive.relationships(main);
  const styles = new Styles();
  const numbering = new Numbering(styles, out.notes);
  await archive.readRelated(related, "styles", { style: (style) => styles.add(style) });
  await archive.readRelated(related, "numbering", numbering.visitors);

  const cited: Record<NoteKind, Map<string, string>> = { footnote: new Map(), endnote: new Map(), comment: new Map() };
  const cite = (kind: NoteKind, id: string): string => {
    const marker = cited[kind].get(id) ?? MARKERS[kind](cited[kind].size + 1);
    cited[kind].set(id, marker);
    return marker;
  };
  const readerWith = (links: readonly Relationship[]): BlockReader =>
    new BlockReader(styles, numbering, {
      notes: out.notes,
      cite,
      links: new Map(links.map((link) => [link.id, link])),
    });

  const body = readerWith(related);
  let previous: WordBlock | undefined;
  const write = (element: Element): void => {
    for (const block of body.read(element)) {
      writeBlock(out, block, previous);
      previous = block;
    }
  };
  const altChunk = (): void => void out.notes.add("Content embedded in another format, such as HTML, is left out.");
  await archive.read(main, { p: write, tbl: write, altChunk }, () => out.isFull);
  for (const block of body.flush()) writeBlock(out, block, previous);

  for (const kind of ["footnote", "endnote", "comment"] as const) {
    const part = related.find(({ type }) => type === `${kind}s`)?.target;
    if (part === undefined || cited[kind].size === 0) continue;
    const reader = readerWith(await archive.relationships(part));
    const texts = new Map<string | undefined, string>();
    await archive.read(part, {
      [kind]: (note: Element) => {
        const { id, author } = note.attributes;
        if (cited[kind].has(id ?? "")) texts.set(id, `${author ? `${author}: ` : ""}${reader.textOf(note)}`);
      },
    });
    for (const [id, marker] of cited[kind])
      out.block(`${marker}: ${(texts.get(id) ?? "").replaceAll(/\r\n?|\n/g, "\n    ")}`);
  }

  for (const margin of ["header", "footer"]) {
    const reader = readerWith([]);
    const texts = new Set<string>();
    await archive.readRelated(related, margin, {
      p: (paragraph) => void texts.add(reader.textOf(paragraph).replaceAll(/\s+/g, " ")),
    });
    texts.delete("");
    if (texts.size > 0) out.block(`[Page ${margin}: ${[...texts].join(" / ")}]`);
  }
}
