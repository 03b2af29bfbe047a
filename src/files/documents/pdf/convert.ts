import { getDocumentProxy } from "unpdf";
import { addTo } from "../../../base/collections.js";
import { messageOf } from "../../../base/errors.js";
import { count, listSome, showName } from "../../../base/wording.js";
import { damaged, encrypted, unreadable } from "../formats.js";
import { type MarkdownWriter, plainText } from "../markdown.js";
import { type Annotation, withAnnotations } from "./annotations.js";
import { joinPieces, piecesOf } from "./pieces.js";

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;
type Bookmark = NonNullable<Awaited<ReturnType<Pdf["getOutline"]>>>[number];

/** The library asks this for the character maps and fonts that a file does not include. Baton ships none. */
const missingData = (notes: Set<string>): object =>
  class {
    fetch({ kind }: { kind: string }): Promise<never> {
      if (kind === "cMapUrl")
        notes.add(
          "Some Chinese, Japanese or Korean text is missing: its font needs a character map that the file lacks.",
        );
      return Promise.reject(new Error(`No ${kind}`));
    }
  };

async function open(bytes: Buffer, notes: Set<string>): Promise<Pdf> {
  const data = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
  try {
    return await getDocumentProxy(data, {
      isEvalSupported: false,
      useSystemFonts: false,
      disableFontFace: true,
      verbosity: 0,
      BinaryDataFactory: missingData(notes),
    });
  } catch (error) {
    if (error instanceof Error && error.name === "PasswordException") throw encrypted();
    throw damaged(`it is cut short or corrupt (${messageOf(error).slice(0, 200)})`);
  }
}

async function pageOf(pdf: Pdf, { dest }: Bookmark): Promise<number | undefined> {
  const target: unknown = (typeof dest === "string" ? await pdf.getDestination(dest) : dest)?.[0];
  if (!target) return undefined;
  return (
    1 + (typeof target === "number" ? target : await pdf.getPageIndex(target as Parameters<Pdf["getPageIndex"]>[0]))
  );
}

/** The titles of the bookmarks by page. One that leads nowhere is of no use to a reader, and is dropped. */
async function bookmarksByPage(pdf: Pdf): Promise<Map<number, string[]>> {
  const titles = new Map<number, string[]>();
  const visit = async (bookmarks: readonly Bookmark[]): Promise<void> => {
    for (const bookmark of bookmarks) {
      const page = await pageOf(pdf, bookmark).catch(() => undefined);
      if (page !== undefined) addTo(titles, page, bookmark.title);
      await visit(bookmark.items as Bookmark[]);
    }
  };
  await visit((await pdf.getOutline().catch(() => undefined)) ?? []);
  return titles;
}

async function readPage(
  pdf: Pdf,
  number: number,
  notes: Set<string>,
): Promise<{ text: string; hasTextLayer: boolean }> {
  const page = await pdf.getPage(number);
  const pieces = piecesOf((await page.getTextContent()).items.filter((item) => "str" in item));
  const annotations = (await page.getAnnotations().catch(() => {
    notes.add("Some form fields or comments are damaged and left out.");
    return [];
  })) as Annotation[];
  page.cleanup();
  const text = joinPieces(withAnnotations(pieces, annotations));
  return { text: text.replaceAll("\0", "\ufffd").trim(), hasTextLayer: pieces.some((piece) => piece.text.trim()) };
}

async function noteWhatIsLeftOut(pdf: Pdf, notes: Set<string>): Promise<void> {
  const { info } = (await pdf.getMetadata().catch(() => undefined)) ?? {};
  if (info && "IsXFAPresent" in info && info.IsXFAPresent) {
    notes.add("The file has an XFA form. What only that form holds is left out.");
  }
  const attached = Object.keys(((await pdf.getAttachments().catch(() => undefined)) as object | undefined) ?? {});
  if (attached.length > 0) notes.add(`Attached files are left out: ${listSome(attached.map(showName))}.`);
}

/** A bookmark becomes a heading in place of the line that has its title, or else at the top of its page. */
function writePage(out: MarkdownWriter, text: string, bookmarks: readonly string[]): void {
  const key = (line: string): string => line.replaceAll(/\s/g, "");
  const lines = text.split("\n");
  const onPage = new Set(lines.map(key));
  const pending = new Set(bookmarks.map(key).filter(Boolean));
  for (const title of bookmarks) if (key(title) && !onPage.has(key(title))) out.heading(2, title);
  let startsBlock = true;
  for (const line of lines) {
    const isHeading = pending.delete(key(line));
    if (isHeading) out.heading(2, line);
    else if (startsBlock) out.block(plainText(line));
    else out.line(plainText(line));
    startsBlock = isHeading;
  }
}

export async function convert(bytes: Buffer, out: MarkdownWriter): Promise<void> {
  // An image is a stream, whose dictionary is never compressed. Opening the file takes its bytes away.
  const hasPictures = ["/Subtype/Image", "/Subtype /Image"].some((mark) => bytes.includes(mark));
  const pdf = await open(bytes, out.notes);
  let hasContent = false;
  const [blank, broken]: [string[], string[]] = [[], []];
  try {
    const bookmarks = await bookmarksByPage(pdf);
    for (let page = 1; page <= pdf.numPages && !out.isFull; page++) {
      const { text, hasTextLayer } = (await readPage(pdf, page, out.notes).catch(() => undefined)) ?? {};
      if (!hasTextLayer) (text === undefined ? broken : blank).push(String(page));
      hasContent ||= Boolean(text);
      out.heading(1, `Page ${page}`);
      writePage(out, text || "(no text)", bookmarks.get(page) ?? []);
    }
    if (broken.length === pdf.numPages) throw damaged("none of its pages can be read");
    if (!hasContent) {
      throw unreadable(
        `has no text layer that can be read on its ${count(pdf.numPages, "page")}. It is probably scanned.`,
        "Run it through text recognition (OCR), or ask for the original document.",
      );
    }
    await noteWhatIsLeftOut(pdf, out.notes);
  } finally {
    await pdf.destroy();
  }
  if (hasPictures) out.notes.add("Pictures are left out, with any text in them.");
  if (blank.length > 0) out.notes.add(`Pages with no text layer, which are blank or scanned: ${listSome(blank, 20)}.`);
  if (broken.length > 0) out.notes.add(`Pages that are damaged and left out: ${listSome(broken, 20)}.`);
}
