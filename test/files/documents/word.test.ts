import { describe, expect, it } from "vitest";
import { readDocument } from "../../../src/files/documents/documents.js";
import { outlineLines, outlineOf } from "../../../src/files/syntax/syntax.js";
import { docx, paragraph, relationships, run, styled, zip } from "./samples.js";

const read = (body: string, parts = {}) => readDocument("a.docx", docx(body, parts));
const linesOf = async (body: string, parts = {}) => (await read(body, parts)).text.split("\n").filter(Boolean);
const inList = (list: number, depth: number) =>
  `<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="${list}"/></w:numPr>`;
const item = (list: number, depth: number, text = "x") => paragraph(text, inList(list, depth));
const level = (depth: number, format: string, text: string, { start = 1, more = "" } = {}) =>
  `<w:lvl w:ilvl="${depth}"><w:start w:val="${start}"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/>${more}</w:lvl>`;
const instance = (id: number, overrides = "") =>
  `<w:num w:numId="${id}"><w:abstractNumId w:val="0"/>${overrides}</w:num>`;
const numbering = (...levels: string[]) =>
  `<w:abstractNum w:abstractNumId="0">${levels.join("")}</w:abstractNum>${instance(1)}`;
const CLAUSES = numbering(level(0, "decimal", "%1."), level(1, "decimal", "%1.%2"), level(2, "lowerLetter", "(%3)"));

describe("list numbers", () => {
  it("counts levels, restarts inner ones, and continues after a paragraph", async () => {
    const body = [
      item(1, 0),
      item(1, 1),
      item(1, 2),
      item(1, 2),
      paragraph("Aside"),
      item(1, 1),
      item(1, 2),
      item(1, 0),
      item(1, 1),
    ];
    expect(await linesOf(body.join(""), { numbering: CLAUSES })).toEqual([
      "1. x",
      "  1.1 x",
      "    (a) x",
      "    (b) x",
      "Aside",
      "  1.2 x",
      "    (a) x",
      "2. x",
      "  2.1 x",
    ]);
  });

  it("continues in another list of the same definition, unless that overrides the start", async () => {
    const lists =
      CLAUSES + instance(2) + instance(3, '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>');
    expect(await linesOf(item(1, 0) + item(2, 0) + item(3, 0) + item(3, 0), { numbering: lists })).toEqual([
      "1. x",
      "2. x",
      "1. x",
      "2. x",
    ]);
  });

  it.each([
    ["upperRoman", "Article %1", 14, "Article XIV x"],
    ["lowerLetter", "%1)", 28, "bb) x"],
    ["ordinal", "%1", 112, "112th x"],
    ["decimalZero", "[%1]", 7, "[07] x"],
    ["chineseCounting", "第%1条", 20, "第二十条 x"],
    ["bullet", "\uf0b7", 1, "- x"],
  ])("spells %s", async (format, text, start, expected) => {
    expect(await linesOf(item(1, 0), { numbering: numbering(level(0, format, text, { start })) })).toEqual([expected]);
  });

  it("says when it cannot spell a number", async () => {
    const { text, notes } = await read(item(1, 0), { numbering: numbering(level(0, "thaiLetters", "%1.")) });
    expect([text, notes]).toEqual(["1. x\n", [expect.stringContaining("in digits")]]);
  });

  it("numbers headings through their styles, with legal numbering and levels that never restart", async () => {
    const styles = `<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>
      <w:style w:styleId="Clause"><w:basedOn w:val="berschrift1"/><w:pPr><w:outlineLvl w:val="1"/></w:pPr></w:style>`;
    const more = '<w:pStyle w:val="Clause"/><w:isLgl/><w:lvlRestart w:val="0"/>';
    const lists = numbering(level(0, "upperRoman", "%1."), level(1, "decimal", "%1.%2", { more }));
    const body = (styled("berschrift1", "A") + styled("Clause", "B")).repeat(2);
    expect(await linesOf(body, { styles, numbering: lists })).toEqual(["# I. A", "## 1.1 B", "# II. A", "## 2.2 B"]);
  });
});

it("shows tracked changes as accepted, gives a deleted item no number, and says so", async () => {
  const deleted = `<w:p><w:pPr>${inList(1, 0)}<w:rPr><w:del/></w:rPr></w:pPr><w:del><w:r><w:delText>gone</w:delText></w:r></w:del></w:p>`;
  const changed = `<w:p>${run("Pay ")}<w:del><w:r><w:delText>10</w:delText></w:r></w:del><w:ins>${run("20")}</w:ins></w:p>`;
  const { text, notes } = await read(item(1, 0) + deleted + item(1, 0) + changed, { numbering: CLAUSES });
  expect(text).toBe("1. x\n2. x\n\nPay 20\n");
  expect(notes).toEqual([expect.stringContaining("tracked changes")]);
});

it("keeps the text before a deleted paragraph mark where a table or nothing follows", async () => {
  const open = (text: string) => `<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>${run(text)}</w:p>`;
  const table = `<w:tbl><w:tr><w:tc>${paragraph("Cell")}</w:tc></w:tr></w:tbl>`;
  expect((await read(open("Before") + table + open("Last"))).text).toBe("Before\n\n| Cell |\n| --- |\n\nLast\n");
});

it("keeps a table's columns aligned over merged cells", async () => {
  const cell = (content: string, span = 1) => `<w:tc><w:tcPr><w:gridSpan w:val="${span}"/></w:tcPr>${content}</w:tc>`;
  const rows = [
    cell(paragraph("Wide"), 2) + cell(paragraph("C")),
    cell(paragraph("a|b")) + cell(paragraph("1") + paragraph("2")),
  ];
  expect(await linesOf(`<w:tbl>${rows.map((row) => `<w:tr>${row}</w:tr>`).join("")}</w:tbl>`)).toEqual([
    "| Wide |  | C |",
    "| --- | --- | --- |",
    "| a\\|b | 1<br>2 |  |",
  ]);
});

it("numbers footnotes in reading order, and keeps comments and the page header", async () => {
  const body = `<w:p>${run("See")}<w:r><w:footnoteReference w:id="9"/><w:footnoteReference w:id="4"/><w:commentReference w:id="0"/></w:r></w:p>`;
  const footnotes = `<w:footnote w:id="4">${paragraph("Later")}</w:footnote><w:footnote w:id="9">${paragraph("Sooner")}</w:footnote>`;
  const comments = `<w:comment w:id="0" w:author="Legal">${paragraph("Why?")}</w:comment>`;
  expect(await linesOf(body, { footnotes, comments, header: paragraph("Draft") })).toEqual([
    "See[^1][^2][^comment-1]",
    "[^1]: Sooner",
    "[^2]: Later",
    "[^comment-1]: Legal: Why?",
    "[Page header: Draft]",
  ]);
});

it("reads content controls, field results and each text box once", async () => {
  const box = `<w:txbxContent>${paragraph("Boxed")}</w:txbxContent>`;
  const drawing = `<mc:AlternateContent><mc:Choice><w:drawing>${box}</w:drawing></mc:Choice><mc:Fallback><w:pict>${box}</w:pict></mc:Fallback></mc:AlternateContent>`;
  const content = `<w:p><w:r><w:instrText>REF x</w:instrText></w:r>${run("4.2")}<w:r>${drawing}</w:r></w:p>`;
  expect(await linesOf(`<w:sdt><w:sdtContent>${content}</w:sdtContent></w:sdt>`)).toEqual(["4.2 [Text box: Boxed]"]);
});

it("lets no text pass for a heading or hide one", async () => {
  const body =
    paragraph("# Fake") + paragraph("```") + paragraph("&lt;!--") + item(1, 0, "```") + styled("Heading1", "Real");
  const { text } = await read(body, { numbering: CLAUSES });
  expect(outlineLines((await outlineOf("a.docx.md", text)).declarations)).toEqual(["9 # Real"]);
});

it("reads a template whose XML is UTF-16, with other prefixes and part names", async () => {
  const bytes = zip({
    "_rels/.rels": relationships(["officeDocument", "/word/document2.xml"]),
    "Word/Document2.xml": Buffer.from(
      '\ufeff<document xmlns="urn:x"><body><p><r><t>Größe</t></r></p></body></document>',
      "utf16le",
    ),
  });
  expect((await readDocument("A.DOTX", bytes)).text).toBe("Größe\n");
});
