// Whatever a reader of a document sees is in its text with its meaning kept, or is named in a note.
import { deflateSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { readDocument } from "../../../src/files/documents/documents.js";
import { docx, pdf, relationships, run, written, xlsx, zip } from "./samples.js";

const read = (name: string) => readDocument(name, written(name));
const lines = (text: string) => text.split("\n").filter(Boolean);

describe("a PDF", () => {
  const drawing = (operators: string) => deflateSync(`BT /F 12 Tf 72 700 Td ${operators} ET`);

  test("has the values of its form beside their labels", async () => {
    expect(lines((await read("form.pdf")).text)).toEqual([
      "# Page 1",
      "Name: [Field tenant: Zoë Okafor]",
      "Phone: [Field phone: (empty)]",
      "[x] (Field pets) Pets",
      "[ ] (Field parking) Parking",
      "[ ] (Field term) Six months [x] (Field term) One year",
      "Floor: [Field floor: Second]",
    ]);
  });

  test("keeps raised and lowered digits apart from a number", async () => {
    const { text, notes } = await read("report.pdf");
    expect(text).toContain("The fee is 450^1^ a year.\nOn the 1st, 10^-3^ m^2^ of H2O cost 101~2~ coins");
    expect(notes).toEqual([]);
  });

  test.each([
    ["at full size", "(450) Tj 5 Ts (1) Tj 0 Ts (0 more) Tj", "450^1^0 more"],
    ["before the number", "/F 7 Tf 4 Ts (1) Tj /F 12 Tf 0 Ts (450) Tj", "^1^450"],
    ["in turned text", "0 1 -1 0 300 300 Tm (450) Tj /F 7 Tf 4 Ts (1) Tj", "450^1^"],
    ["or a lowered one before a digit", "(x) Tj /F 7 Tf -3 Ts (1) Tj /F 12 Tf 0 Ts (5) Tj", "x~1~5"],
    ["but not small capitals", "(N) Tj /F 9 Tf (OTE) Tj", "NOTE"],
  ])("finds a raised mark %s", async (_, operators, expected) => {
    expect(lines((await readDocument("a.pdf", pdf([drawing(operators)]))).text)[1]).toBe(expected);
  });

  const field = (entries: string) => `/Subtype /Widget /T (f) ${entries}`;
  test.each([
    ["/Subtype /FreeText /Contents (Paid)", " [Text box: Paid]"],
    ["/Subtype /Text /T (Ines) /Contents (Too high)", " [Comment: Ines: Too high]"],
    ["/Subtype /StrikeOut /QuadPoints [70 712 200 712 70 698 200 698]", " [Struck out: Fee 450]"],
    ["/Subtype /Stamp", " [Stamp]"],
    ["/Subtype /Link", ""],
    [field("/FT /Tx /TU (Due date) /V (1 May)"), " [Field Due date: 1 May]"],
    [field("/FT /Tx /Ff 8192 /V (secret)"), " [Field f: (hidden)]"],
    [field("/FT /Tx /F 2 /V (unseen)"), ""],
    [field("/FT /Ch /Opt [[(n) (North)] [(s) (South)]] /V [(n) (s)]"), " [Field f: North, South]"],
  ])("shows what lies above the page: %s", async (entries, expected) => {
    const bytes = pdf([drawing("(Fee 450) Tj")], { annotations: `<< /Rect [70 698 200 712] ${entries} >>` });
    expect(lines((await readDocument("a.pdf", bytes)).text)[1]).toBe(`Fee 450${expected}`);
  });

  test("that is a scan gives what was typed on it, and says that the rest is missing", async () => {
    const annotations = `<< /Rect [0 0 99 20] ${field("/FT /Tx /V (Ines)")} >>`;
    expect(await readDocument("a.pdf", pdf([""], { annotations, trailer: "/X << /Subtype /Image >>" }))).toMatchObject({
      text: "# Page 1\n\n[Field f: Ines]\n",
      notes: [expect.stringContaining("Pictures"), expect.stringContaining("no text layer")],
    });
  });

  test("keeps apart the values of a form that was flattened", async () => {
    expect(lines((await read("flattened.pdf")).text)).toEqual(["# Page 1", "450 12", "7"]);
  });

  test.each([
    // Any stream will do as the content, and object 7 is the page's.
    ["/Names << /EmbeddedFiles << /Names [(bill.xml) << /F (bill.xml) /EF << /F 7 0 R >> >>] >> >>", "out: bill.xml."],
    ["/AcroForm << /Fields [] /XFA 7 0 R >>", "XFA form"],
  ])("names what it holds besides its pages: %s", async (catalog, note) => {
    expect((await readDocument("a.pdf", pdf(["Fee"], { catalog }))).notes).toEqual([expect.stringContaining(note)]);
  });

  test("says that text is missing for want of a character map", async () => {
    const system = "/CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >>";
    const glyphs = `<< /Subtype /CIDFontType0 /BaseFont /Mincho ${system} /FontDescriptor << /FontName /Mincho >> >>`;
    const font = `/Subtype /Type0 /BaseFont /Mincho /Encoding /90ms-RKSJ-H /DescendantFonts [${glyphs}]`;
    const annotations = "<< /Rect [0 0 9 9] /Subtype /Stamp >>";
    const { notes } = await readDocument("a.pdf", pdf([drawing("<93fa967b> Tj")], { font, annotations }));
    expect(notes).toContainEqual(expect.stringContaining("character map"));
  });
});

describe("a Word file", () => {
  test("keeps check boxes and raised text", async () => {
    expect(lines((await read("report.docx")).text)).toEqual([
      "The fee is 450[^1] a year.",
      "On the 1st, 10^-3^ m^2^ of H2O cost 101~2~ coins, ~~not 7~~.",
      "- [ ] Sign the lease",
      "- [x] Pay the deposit",
      "- Keys",
      "[^1]: 20 a month after that.",
    ]);
  });

  const formatted = (format: string, text: string) => `<w:r><w:rPr>${format}</w:rPr><w:t>${text}</w:t></w:r>`;
  const formField = (data: string) => `<w:r><w:fldChar><w:ffData>${data}</w:ffData></w:fldChar></w:r>`;
  const raised = (text: string) => formatted('<w:vertAlign w:val="superscript"/>', text);
  const parts = {
    styles: '<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>',
    numbering: `<w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/><w:lvlText w:val="\uf0fe"/>
      <w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr></w:lvl></w:abstractNum>
      <w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>`,
  };
  test.each([
    ["- [x] a", `<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>${run("a")}`],
    ["☒☐", `<w:r><w:sym w:font="Wingdings" w:char="F0FD"/></w:r>${formatted('<w:rFonts w:ascii="Wingdings"/>', "o")}`],
    ["☒", '<w:r><w:sym w:font="MS Gothic" w:char="2612"/></w:r>'],
    [
      "450^2^ 7",
      run("450") + formatted('<w:position w:val="8"/>', "2") + run(" ") + formatted('<w:position w:val="1"/>', "7"),
    ],
    ["5 μg", run("5 ") + formatted('<w:rFonts w:ascii="Symbol"/>', "m") + run("g")],
    ["[symbol]", formatted('<w:rFonts w:ascii="Wingdings"/>', "J"), "symbol fonts"],
    ["[x]", formField('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>')],
    ["[ ]", formField('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>')],
    ["b", formField('<w:ddList><w:result w:val="1"/><w:listEntry w:val="a"/><w:listEntry w:val="b"/></w:ddList>')],
    ["2^10^ ^^", run("2") + raised("1") + raised("0 ") + run("^^")],
    ["[Text box: DRAFT]", '<w:r><w:pict><textpath/><textpath string="DRAFT"/></w:pict></w:r>'],
    ["a", run("a") + formatted('<w:rStyle w:val="Secret"/>', "b"), "Hidden"],
    ["(1)/(2)", `<oMath><f><num>${run("1")}</num><den>${run("2")}</den></f></oMath>`, "Equations"],
    ["[Chart]", '<w:r><w:drawing><graphicData uri="http://x/2006/chart"/></w:drawing></w:r>', "charts"],
  ])("shows %j", async (expected, content, note?: string) => {
    expect(await readDocument("a.docx", docx(`<w:p>${content}</w:p>`, parts))).toMatchObject({
      text: `${expected}\n`,
      notes: note ? [expect.stringContaining(note)] : [],
    });
  });
});

test("a workbook keeps raised and struck text, and names its colours and merged cells", async () => {
  const { text, notes } = await read("prices.xlsx");
  expect(text).toContain("| 2 | 450^1^ | ~~30~~ 25 |\n| 3 | Late | ~~99~~ |");
  expect(notes).toEqual([expect.stringContaining("colours"), expect.stringContaining("Prices!A1:B1")]);
});

test("a workbook keeps ticks in a symbol font, and a sign that only a colour shows", async () => {
  const styles = `<numFmts><numFmt numFmtId="164" formatCode="0;[Red]0"/><numFmt numFmtId="165" formatCode="0;[Red](0)"/></numFmts>
    <fonts><font/><font><name val="Wingdings"/></font></fonts>
    <cellXfs><xf fontId="1"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs>`;
  const row = `<row><c t="str"><v>ü</v></c><c s="1"><v>-5</v></c><c s="2"><v>-5</v></c>
    <c t="inlineStr"><is><r><rPr><rFont val="Wingdings"/></rPr><t>þ</t></r><r><t> paid</t></r></is></c></row>`;
  expect((await readDocument("a.xlsx", xlsx({ a: row }, { styles }))).text).toContain("| ✓ | -5 | (5) | ☑ paid |");
});

describe("a presentation", () => {
  const item = (start: number) =>
    `<p><pPr><buAutoNum type="arabicPeriod" startAt="${start}"/></pPr><r><t>a</t></r></p>`;
  const cell = (text: string, merge = "") => `<tc ${merge}><txBody><p><r><t>${text}</t></r></p></txBody></tc>`;
  test.each([
    ["1. a\n2. a\n5. a\n6. a", `<sp><txBody>${[1, 1, 5, 5].map(item).join("")}</txBody></sp>`],
    ["μ", '<sp><txBody><p><r><rPr><latin typeface="Symbol"/></rPr><t>m</t></r></p></txBody></sp>'],
    ["| wide |  |", `<graphicFrame><tr>${cell("wide")}${cell("covered", 'hMerge="1"')}</tr></graphicFrame>`],
  ])("shows %j", async (expected, shape) => {
    const bytes = zip({
      "_rels/.rels": relationships(["officeDocument", "ppt/p.xml"]),
      "ppt/p.xml": '<p><sldIdLst><sldId r:id="a.xml"/></sldIdLst></p>',
      "ppt/_rels/p.xml.rels": relationships(["slide", "a.xml"]),
      "ppt/a.xml": `<sld><cSld><spTree>${shape}</spTree></cSld></sld>`,
    });
    expect((await readDocument("a.pptx", bytes)).text).toContain(expected);
  });

  test("is read by slide, with the title first", async () => {
    const { text, notes } = await read("talk.pptx");
    expect(lines(text)).toEqual([
      "# Slide 1",
      "## Moving office",
      "- Rent is 450^1^",
      "  - ~~Was 500~~",
      "a) Pack",
      "b) Drive",
      "- [x] Book the van",
      "Speaker notes:",
      "Mention the lift.",
      "# Slide 2",
      "| Room | Desks |",
      "| --- | --- |",
      "| North | 12 |",
      "See [the plan](https://example.com/plan)",
      "\\# of desks may change",
    ]);
    expect(notes).toEqual(["Slides that are hidden in a show: 2."]);
  });

  test("follows its list of slides, its master and its diagrams", async () => {
    const text = (words: string) => `<p><r><t>${words}</t></r></p>`;
    const shape = (words: string, place = "") =>
      `<sp><nvSpPr><nvPr>${place}</nvPr></nvSpPr><txBody>${text(words)}</txBody></sp>`;
    const graphic = (kind: string, inner = "") =>
      `<graphicFrame><graphicData uri="http://x/${kind}">${inner}</graphicData></graphicFrame>`;
    const sheet = (root: string, shapes: string, more = "") =>
      `<${root}><cSld><spTree>${shapes}</spTree></cSld>${more}</${root}>`;
    const bullets = '<txStyles><bodyStyle><lvl1pPr><buChar char="•"/></lvl1pPr></bodyStyle></txStyles>';
    const bytes = zip({
      "_rels/.rels": relationships(["officeDocument", "ppt/p.xml"]),
      "ppt/p.xml": '<p><sldIdLst><sldId r:id="b.xml" id="7"/><sldId id="6" r:id="a.xml"/></sldIdLst><sldIdLst/></p>',
      "ppt/_rels/p.xml.rels": relationships(["slide", "a.xml"], ["slide", "b.xml"]),
      "ppt/a.xml": sheet("sld", graphic("chart") + graphic("diagram", '<relIds r:dm="d.xml"/>')),
      "ppt/_rels/a.xml.rels": relationships(["diagramData", "d.xml"], ["comments", "c.xml"]),
      "ppt/d.xml": `<model><pt><t>${text("Plan")}</t></pt><pt><t>${text("Build")}</t></pt></model>`,
      "ppt/b.xml": sheet("sld", shape("Point", '<ph idx="1"/>')),
      "ppt/_rels/b.xml.rels": relationships(["slideLayout", "l.xml"]),
      "ppt/l.xml": sheet("sldLayout", shape("Click to edit", '<ph idx="1"/>')),
      "ppt/_rels/l.xml.rels": relationships(["slideMaster", "m.xml"]),
      "ppt/m.xml": sheet("sldMaster", shape("Internal"), bullets),
    });
    const { text: markdown, notes } = await readDocument("a.pptx", bytes);
    expect(lines(markdown).join("|")).toBe(
      "# Slide 1|- Point|# Slide 2|[Chart]|[Diagram: Plan; Build]|[Slide background: Internal]",
    );
    expect(notes).toEqual([expect.stringContaining("charts"), expect.stringMatching(/Comments.*: 2/)]);
  });
});
