import { randomBytes } from "node:crypto";
import { deflateSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { BatonError } from "../../../src/base/errors.js";
import { LIMITS } from "../../../src/base/limits.js";
import { JobWorker } from "../../../src/base/process/worker.js";
import { ConversionCache } from "../../../src/files/documents/cache.js";
import { isDocument, readDocument } from "../../../src/files/documents/documents.js";
import { cleanUp } from "../../support/clean-up.js";
import { docx, paragraph, pdf, relationships, written, xlsx, zip } from "./samples.js";

const refusal = (code: string, cause: string) => ({ code, message: expect.stringContaining(cause) });

describe("a PDF", () => {
  it("is read by page, with bookmarks as headings and a note on pages without text", async () => {
    const { text, notes } = await readDocument(
      "a.pdf",
      pdf(["one\n# two", "", "end\nTerms\nthree"], { bookmark: ["Terms", 3] }),
    );
    expect(text).toBe("# Page 1\n\none\n\\# two\n\n# Page 2\n\n(no text)\n\n# Page 3\n\nend\n\n## Terms\n\nthree\n");
    expect(notes).toEqual([expect.stringMatching(/no text layer.*: 2\.$/)]);
  });
});

describe("a file that cannot be read", () => {
  const compound = Buffer.from("d0cf11e0a1b11ae1", "hex");
  const key = `<${"ab".repeat(32)}>`;
  const password = `/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >> /ID [<01> <01>]`;
  const word = (xml: string) =>
    zip({ "_rels/.rels": relationships(["officeDocument", "word/d.xml"]), "word/d.xml": xml });

  it.each([
    ["scan.pdf", "probably scanned", pdf(["", ""])],
    ["locked.pdf", "encrypted", pdf(["secret"], { trailer: password })],
    ["cut.pdf", "damaged", pdf(["text"]).subarray(0, 60)],
    ["page.pdf", "HTML", "<!doctype html>"],
    ["old.doc", "Word 97-2003", compound],
    ["old.docx", "Office 97-2003", compound],
    ["locked.docx", "encrypted", Buffer.concat([compound, Buffer.from("EncryptedPackage", "utf16le")])],
    ["text.docx", "not a zip", "plain words"],
    ["empty.docx", "empty", ""],
    ["lfs.xlsx", "Git LFS", "version https://git-lfs.github.com/spec/v1\n"],
    ["cut.docx", "cut short", docx(paragraph("text")).subarray(0, 200)],
    ["sheet.docx", "a file of Excel", xlsx({ One: [] })],
    ["open.docx", "OpenDocument", zip({ mimetype: "application/vnd.oasis.opendocument.text" })],
    ["unclosed.docx", "word/d.xml cannot be read", word("<document><p>")],
    ["entity.docx", "undefined entity", word('<!DOCTYPE d [<!ENTITY a "aaaa">]><d><p><t>&a;</t></p></d>')],
  ])("%s: %s", async (name, cause, bytes) => {
    const error = await readDocument(name, Buffer.from(bytes)).catch((thrown) => thrown);
    expect(error).toMatchObject(refusal("NOT_TEXT", cause));
    expect(error.message.startsWith(`${name} `)).toBe(true);
  });

  it("is read or refused with a cause, whichever byte is damaged", async () => {
    const samples = Object.entries({
      "a.docx": docx(paragraph("text")),
      "a.xlsx": xlsx({ One: [["a", 1]] }),
      "a.pdf": pdf(["text"]),
      "a.pptx": written("talk.pptx"),
    });
    const property = fc.asyncProperty(
      fc.constantFrom(...samples),
      fc.nat(),
      fc.nat(255),
      async ([name, sample], at, byte) => {
        const bytes = Buffer.from(sample);
        bytes[at % bytes.length] = byte;
        const outcome = await readDocument(name, bytes).catch((error) => error);
        expect(outcome instanceof BatonError ? outcome.code === "NOT_TEXT" : typeof outcome.text === "string").toBe(
          true,
        );
      },
    );
    await fc.assert(property, { seed: 7, numRuns: 150 });
  });
});

describe("limits", () => {
  const stating = (size: number) => {
    const bytes = docx(paragraph("text".repeat(100)));
    // The central directory has an entry's unpacked size 22 bytes before its name.
    bytes.writeUInt32LE(size, bytes.lastIndexOf("word/document.xml") - 22);
    return bytes;
  };

  it("refuses a file, or what it unpacks to, past the limit", async () => {
    await expect(readDocument("a.pdf", Buffer.alloc(LIMITS.documentBytes + 1))).rejects.toMatchObject(
      refusal("TOO_LARGE", "read up to"),
    );
    await expect(readDocument("a.docx", stating(LIMITS.documentUnpackedBytes + 1))).rejects.toMatchObject(
      refusal("TOO_LARGE", "unpacks"),
    );
  });

  it("does not unpack more than an entry states", async () => {
    await expect(readDocument("a.docx", stating(10))).rejects.toMatchObject(refusal("NOT_TEXT", "too many bytes"));
  });

  it("stops a PDF that inflates past the memory limit, and reads the next one", async () => {
    const swelling = pdf([deflateSync(Buffer.alloc(LIMITS.documentMemoryBytes * 2, " "), { level: 1 })]);
    await expect(readDocument("a.pdf", swelling)).rejects.toMatchObject(refusal("TOO_LARGE", "memory"));
    expect((await readDocument("a.pdf", pdf(["after"]))).text).toContain("after");
  });

  it("cuts a text that is too long, and says where", async () => {
    const rows = '<row><c t="s"><v>0</v></c></row>'.repeat(LIMITS.documentCharacters / 10_000);
    const { text, notes } = await readDocument(
      "a.xlsx",
      xlsx({ Long: rows }, { strings: `<si><t>${"x".repeat(30_000)}</t></si>` }),
    );
    expect(text.length).toBeLessThanOrEqual(LIMITS.documentCharacters + 1);
    expect(notes).toEqual([expect.stringContaining('under "Sheet: Long"')]);
  });
});

it("converts the same bytes once, and names the file that was asked for", async () => {
  const bytes = docx(paragraph("cached"));
  const run = vi.spyOn(JobWorker.prototype, "run");
  cleanUp(() => run.mockRestore());
  expect(await readDocument("b.docx", Buffer.from(bytes))).toEqual(await readDocument("a.docx", bytes));
  expect(run).toHaveBeenCalledOnce();
  for (const name of ["first.pdf", "second.pdf"]) await expect(readDocument(name, pdf([""]))).rejects.toThrow(name);
});

it("stops when the call is cancelled", async () => {
  const controller = new AbortController();
  const reading = readDocument("a.docx", docx(paragraph("cancelled")), controller.signal);
  controller.abort(new Error("enough"));
  await expect(reading).rejects.toThrow("enough");
});

it("knows a document by its name, in any letter case", () => {
  expect(["a/B.PDF", "a.dotx", "a.doc", "pdf", "a.pdf/notes", "a.docx.md"].filter(isDocument)).toEqual([
    "a/B.PDF",
    "a.dotx",
    "a.doc",
  ]);
});

it("the cache gives back the same text, and keeps the most recently used within its room", async () => {
  const cache = new ConversionCache();
  const hardToPack = () => ({
    format: "pdf" as const,
    notes: ["n"],
    text: `漢${randomBytes(3_000_000).toString("hex")}`,
  });
  const [first, second, third] = [hardToPack(), hardToPack(), hardToPack()];
  await cache.set("first", first);
  await cache.set("second", second);
  await cache.get("first");
  await cache.set("third", third);
  expect(await cache.get("second")).toBeUndefined();
  expect([await cache.get("first"), await cache.get("third")]).toEqual([first, third]);
});
