import { expect, it } from "vitest";
import { spawnBaton } from "../../support/baton.js";
import { SOURCES } from "../syntax/sources.js";
import { docx, paragraph, pdf, styled, written, xlsx } from "./samples.js";

it("lets a client of the built server find its way through code and documents", async () => {
  const files = {
    "cart.c": SOURCES["cart.c"],
    "terms.docx": docx(styled("Heading1", "Payment") + paragraph("Refunds take a week.")),
    "mail.docx": docx(`${paragraph("Hello")}<w:altChunk/>`),
    "manual.pdf": pdf(["Welcome", "Refunds are free."]),
    "sales.xlsx": xlsx({ Totals: [["Refunds", 12]] }),
    "talk.pptx": written("talk.pptx"),
    "scan.pdf": pdf([""]),
  };
  const client = await (await spawnBaton({ files })).connect();
  const read = async (args: Record<string, unknown>) => (await client.ok("read_file", args)).content;

  expect(await read({ path: "cart.c", symbol: "total" })).toMatch(/^\/\* Sums\. \*\/\nstatic int \*total.*\}\n?$/);
  expect(await read({ path: "terms.docx", view: "outline" })).toContain("1-3 # Payment");
  expect((await read({ path: "manual.pdf", symbol: "Page 2" })).trimEnd()).toBe("# Page 2\n\nRefunds are free.");
  expect(await read({ path: "talk.pptx", symbol: "Slide 2" })).toMatch(/^# Slide 2\n\n\| Room/);
  expect((await client.fails("read_file", { path: "scan.pdf" })).message).toContain("scanned");

  const found = JSON.stringify(await client.ok("search_files", { query: "Refunds" }));
  for (const line of ["Refunds take a week.", "Refunds are free.", "| 1 | Refunds | 12 |"])
    expect(found).toContain(line);
  expect((await client.ok("search_files", { query: "Nowhere" })).notes.join()).toContain("mail.docx: Content embedded");
});
