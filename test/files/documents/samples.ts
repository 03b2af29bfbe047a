// Small documents, built from the XML and PDF objects that the tests are about.
import { readFileSync } from "node:fs";
import { strToU8, zipSync } from "fflate";

const RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const WORD = `xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="${RELATIONSHIPS}"`;

/** A document that LibreOffice wrote. */
export const written = (name: string) => readFileSync(new URL(`samples/${name}`, import.meta.url));

export function zip(parts: Record<string, string | Uint8Array>) {
  const entries = Object.entries(parts).map(([name, part]) => [name, typeof part === "string" ? strToU8(part) : part]);
  return Buffer.from(zipSync(Object.fromEntries(entries), { level: 1 }));
}

/** Each is a type and a target, and the target is also its id. */
export function relationships(...targets: [string, string][]) {
  const items = targets.map(
    ([type, target]) => `<Relationship Id="${target}" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`,
  );
  return `<Relationships>${items.join("")}</Relationships>`;
}

export const run = (text: string) => `<w:r><w:t xml:space="preserve">${text}</w:t></w:r>`;
export const paragraph = (text: string, properties = "") => `<w:p><w:pPr>${properties}</w:pPr>${run(text)}</w:p>`;
export const styled = (style: string, text: string) => paragraph(text, `<w:pStyle w:val="${style}"/>`);

/** `parts` holds the content of other parts by their type, such as `styles`, `numbering` or `footnotes`. */
export function docx(body: string, parts: Record<string, string> = {}) {
  return zip({
    "_rels/.rels": relationships(["officeDocument", "word/document.xml"]),
    "word/document.xml": `<w:document ${WORD}><w:body>${body}</w:body></w:document>`,
    "word/_rels/document.xml.rels": relationships(
      ...Object.keys(parts).map((type): [string, string] => [type, `${type}.xml`]),
    ),
    ...Object.fromEntries(
      Object.entries(parts).map(([type, xml]) => [`word/${type}.xml`, `<w:${type} ${WORD}>${xml}</w:${type}>`]),
    ),
  });
}

type Rows = string | (string | number)[][];

function sheetData(rows: Rows) {
  if (typeof rows === "string") return rows;
  const cell = (value: string | number) =>
    typeof value === "number" ? `<c><v>${value}</v></c>` : `<c t="inlineStr"><is><t>${value}</t></is></c>`;
  return rows.map((cells) => `<row>${cells.map(cell).join("")}</row>`).join("");
}

/** A sheet is rows of values, or the XML of its rows. */
export function xlsx(sheets: Record<string, Rows>, { styles = "", strings = "", settings = "" } = {}) {
  const names = Object.keys(sheets);
  const list = names.map((name, index) => `<sheet name="${name}" r:id="${index}.xml"/>`).join("");
  return zip({
    "_rels/.rels": relationships(["officeDocument", "xl/workbook.xml"]),
    "xl/workbook.xml": `<workbook xmlns:r="${RELATIONSHIPS}">${settings}<sheets>${list}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relationships(
      ["styles", "styles.xml"],
      ["sharedStrings", "/xl/strings.xml"],
      ...names.map((_, index): [string, string] => ["worksheet", `${index}.xml`]),
    ),
    "xl/styles.xml": `<styleSheet>${styles}</styleSheet>`,
    "xl/strings.xml": `<sst>${strings}</sst>`,
    ...Object.fromEntries(
      Object.values(sheets).map((rows, index) => [
        `xl/${index}.xml`,
        `<worksheet><sheetData>${sheetData(rows)}</sheetData></worksheet>`,
      ]),
    ),
  });
}

const HELVETICA = "/Subtype /Type1 /BaseFont /Helvetica";

interface PdfOptions {
  bookmark?: [string, number];
  catalog?: string;
  trailer?: string;
  annotations?: string;
  font?: string;
}

/** A page is its lines of ASCII text, or a content stream that is already deflated. A bookmark is a title and a page. */
export function pdf(
  pages: (string | Buffer)[],
  { bookmark, catalog = "", trailer = "", annotations = "", font = HELVETICA }: PdfOptions = {},
) {
  const pageObject = (index: number) => `${6 + index * 2} 0 R`;
  const objects = [
    `<< /Type /Catalog /Pages 2 0 R ${catalog} ${bookmark ? "/Outlines 4 0 R" : ""} >>`,
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, index) => pageObject(index)).join(" ")}] >>`,
    `<< /Type /Font ${font} >>`,
    "<< /First 5 0 R /Last 5 0 R >>",
    bookmark ? `<< /Title (${bookmark[0]}) /Parent 4 0 R /Dest [${pageObject(bookmark[1] - 1)} /Fit] >>` : "null",
    ...pages.flatMap((page, index) => {
      const isText = typeof page === "string";
      const stream = isText
        ? `BT /F 12 Tf 14 TL 72 720 Td ${page
            .split("\n")
            .map((line) => `(${line}) '`)
            .join(" ")} ET`
        : page.toString("latin1");
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >> /Annots [${annotations}] /Contents ${7 + index * 2} 0 R >>`,
        `<< /Length ${stream.length} ${isText ? "" : "/Filter /FlateDecode"} >>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  let file = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  return Buffer.from(
    `${file}${table}trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${trailer} >>\nstartxref\n${file.length}\n%%EOF\n`,
    "latin1",
  );
}
