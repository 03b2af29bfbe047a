import { expect, it } from "vitest";
import { readDocument } from "../../../src/files/documents/documents.js";
import { findSymbol } from "../../../src/files/syntax/syntax.js";
import { xlsx } from "./samples.js";

const styles = `<numFmts><numFmt numFmtId="164" formatCode="&quot;$&quot;#,##0.00"/><numFmt numFmtId="165" formatCode="[h]:mm"/></numFmts>
  <cellStyleXfs><xf numFmtId="9"/></cellStyleXfs>
  <cellXfs>${[0, 14, 9, 164, 165].map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs>`;

it("shows values as displayed, in columns that stay aligned", async () => {
  const strings = "<si><r><t>Sales </t></r><r><t>2024</t></r><rPh><t>guide</t></rPh></si><si><t>a|b_x000D_\nc</t></si>";
  const rows = `<row r="1"><c r="A1" t="s"><v>0</v></c></row>
    <row r="3"><c r="A3" s="1"><v>45351</v></c><c r="B3" s="2"><v>0.25</v></c><c r="AA3" s="3"><f>B3*2</f><v>1234.5</v></c></row>
    <row r="4"><c r="A4" s="3"/><c r="B4" t="b"><v>1</v></c><c r="AA4" t="e"><v>#DIV/0!</v></c></row>
    <row r="5"><c r="A5"><v>123456789012345</v></c><c r="B5"><v>0.30000000000000004</v></c><c r="AA5" t="s"><v>1</v></c></row>`;
  const { text, notes } = await readDocument("a.xlsx", xlsx({ Sales: rows }, { styles, strings }));
  expect(text.split("\n")).toEqual([
    "# Sheet: Sales",
    "",
    "| Row | A | B | AA |",
    "| --- | --- | --- | --- |",
    "| 1 | Sales 2024 |  |  |",
    "| 3 | 2024-02-29 | 25% | $1,234.50 |",
    "| 4 |  | TRUE | #DIV/0! |",
    "| 5 | 123456789012345 | 0.3 | a\\|b<br>c |",
    "",
  ]);
  expect(notes).toEqual([]);
});

it("moves dates but not durations in a workbook that counts from 1904", async () => {
  const rows = '<row><c s="1"><v>43889</v></c><c s="4"><v>1.5</v></c></row>';
  const { text } = await readDocument(
    "a.xlsx",
    xlsx({ Mac: rows }, { styles, settings: '<workbookPr date1904="1"/>' }),
  );
  expect(text).toContain("| 1 | 2024-02-29 | 36:00 |");
});

it("shows a formula that was saved without a result, and says so", async () => {
  const { text, notes } = await readDocument("a.xlsx", xlsx({ New: "<row><c><f>SUM(B1:B9)</f><v/></c></row>" }));
  expect(text).toContain("| 1 | =SUM(B1:B9) |");
  expect(notes).toEqual([expect.stringContaining("without a result")]);
});

it("gives each sheet a section that can be read alone", async () => {
  const { text } = await readDocument("a.xlsx", xlsx({ One: [["a", 1]], Two: [] }));
  const { start, end } = await findSymbol("a.xlsx.md", text, "Sheet: Two");
  expect(text.slice(start, end)).toBe("# Sheet: Two\n\n(empty)\n");
});
