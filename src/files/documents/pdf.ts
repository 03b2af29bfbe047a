import { getDocumentProxy } from "unpdf";
import { addTo } from "../../base/collections.js";
import { messageOf } from "../../base/errors.js";
import { count, listSome } from "../../base/wording.js";
import { damaged, encrypted, unreadable } from "./formats.js";
import { type MarkdownWriter, plainText } from "./markdown.js";

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;
type Bookmark = NonNullable<Awaited<ReturnType<Pdf["getOutline"]>>>[number];

async function open(bytes: Buffer): Promise<Pdf> {
  const data = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
  try {
    return await getDocumentProxy(data, {
      isEvalSupported: false,
      useSystemFonts: false,
      disableFontFace: true,
      verbosity: 0,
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

async function pageText(pdf: Pdf, number: number): Promise<string> {
  const page = await pdf.getPage(number);
  const { items } = await page.getTextContent();
  page.cleanup();
  const text = items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join("");
  return text.replaceAll("\0", "\ufffd").trim();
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
  const pdf = await open(bytes);
  const [blank, broken]: [string[], string[]] = [[], []];
  try {
    const bookmarks = await bookmarksByPage(pdf);
    for (let page = 1; page <= pdf.numPages && !out.isFull; page++) {
      const text = await pageText(pdf, page).catch(() => undefined);
      if (!text) (text === undefined ? broken : blank).push(String(page));
      out.heading(1, `Page ${page}`);
      writePage(out, text || "(no text)", bookmarks.get(page) ?? []);
    }
    if (broken.length === pdf.numPages) throw damaged("none of its pages can be read");
    if (blank.length + broken.length === pdf.numPages) {
      throw unreadable(
        `has no text layer that can be read on its ${count(pdf.numPages, "page")}. It is probably scanned.`,
        "Run it through text recognition (OCR), or ask for the original document.",
      );
    }
  } finally {
    await pdf.destroy();
  }
  if (blank.length > 0) out.notes.add(`Pages with no text layer, which are blank or scanned: ${listSome(blank, 20)}.`);
  if (broken.length > 0) out.notes.add(`Pages that are damaged and left out: ${listSome(broken, 20)}.`);
}
