import fc from "fast-check";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { BatonError } from "../../../src/base/errors.js";
import { encodingNamed } from "../../../src/base/text/codecs.js";
import { detectEncoding, isBinary } from "../../../src/base/text/detect-encoding.js";
import { decodeForEditing, decodeText, encodeText } from "../../../src/base/text/encoding.js";
import { SEEDED } from "./arbitraries.js";

const FRENCH = "Le café est très chaud, et la crème était déjà prête.\n";
const CHINESE =
  "这是一个用来测试的文件，里面有很多中文的句子。我们希望程序可以正确地认出它的编码，而不是把它当成别的文字。\n";
const TRADITIONAL =
  "這是一個用來測試的檔案，裡面有很多中文的句子。我們希望程式可以正確地認出它的編碼，而不是把它當成別的文字。\n";
const RUSSIAN =
  "Это простой текст на русском языке, который нужен для того, чтобы проверить, как программа определяет кодировку файла.\n";
const POLISH =
  "To jest prosty tekst w języku polskim, który służy do sprawdzenia, czy program właściwie rozpoznaje kodowanie pliku.\n";
const KOREAN = "이 파일은 시험을 위해 만든 것입니다. 우리는 프로그램이 이 글의 인코딩을 바르게 알아내기를 바랍니다.\n";

describe("detection", () => {
  test.each([
    ["utf-8", true],
    ["utf-8", false],
    ["utf-16le", true],
    ["utf-16le", false],
    ["utf-16be", true],
    ["utf-16be", false],
    ["utf-32le", true],
  ])("%s, with a BOM: %s", (name, bom) => {
    const bytes = iconv.encode(FRENCH, name, { addBOM: bom });
    const decoded = decodeForEditing(bytes, "f");
    expect(decoded).toEqual({ text: FRENCH, encoding: { name, bom, basis: "certain" } });
    expect(encodeText(decoded.text, decoded.encoding, "f")).toEqual(bytes);
  });

  test.each([
    ["windows-1252", FRENCH],
    ["windows-1252", "café\n"],
    ["windows-1252", "It’s “fine” – and costs €5.\n"],
    ["windows-1252", "Größe und Maße für die Straße\n"],
    ["windows-1252", "Niccolò Rossi,Forlì\nGiosuè Verdi,Cantù\nMosè Bianchi,Cefalù\nAnna Calà,Nardò\n".repeat(2)],
    ["windows-1252", "Café déjà vu, naïve façade\n".repeat(5)],
    ["shift_jis", "これは日本語です。\n"],
    ["gbk", CHINESE],
    ["big5", TRADITIONAL],
    ["euc-kr", KOREAN],
    ["windows-1251", RUSSIAN],
    ["windows-1250", POLISH],
  ])("%s is guessed: %s", (name, text) => {
    expect(decodeForEditing(iconv.encode(text, name), "f")).toMatchObject({ text, encoding: { basis: "guessed" } });
  });

  test("a comment decides, however much code is around it", () => {
    const text = `${"const total = items.length;\n".repeat(200)}// ${RUSSIAN}`;
    expect(decodeText(iconv.encode(text, "windows-1251"))?.text).toBe(text);
  });

  test.each([
    ["gbk", "名字=中文\n"],
    ["windows-1251", "да нет\n"],
    ["windows-1250", "mała łąka\n"],
  ])("a few words of %s are not guessed at, but can be named", (name, text) => {
    const bytes = iconv.encode(text, name);
    expect(() => decodeForEditing(bytes, "f")).toThrow(/cannot be told/);
    expect(decodeForEditing(bytes, "f", { requested: name }).text).toBe(text);
    expect(decodeForEditing(bytes, "f", { fallback: name }).text).toBe(text);
  });

  test("the default encoding does not apply to UTF-8, even when that is damaged", () => {
    expect(decodeText(Buffer.from("é"), { fallback: "gbk" })?.text).toBe("é");
    const damaged = Buffer.concat([Buffer.from("é ü\nx"), Buffer.of(0xff)]);
    expect(() => decodeForEditing(damaged, "f", { fallback: "windows-1252" })).toThrow(/utf-8, first on line 2/);
  });

  test("a file's start may end in the middle of a character", () => {
    const bytes = Buffer.from("a😀");
    for (let length = 1; length <= bytes.length; length++) {
      expect(detectEncoding(bytes.subarray(0, length), { partial: true })).toMatchObject({
        name: "utf-8",
        basis: "certain",
      });
    }
  });

  test("binary files are told from text with control characters", () => {
    const png = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
    const numbers = Buffer.from(Uint16Array.from([1, 2, 3, 70, 80]).buffer);
    expect(
      [png, numbers, Buffer.alloc(64), Buffer.from("a\0b"), Buffer.from("%PDF-1.4\n")].filter(
        (bytes) => !isBinary(bytes),
      ),
    ).toEqual([]);
    expect(["", "\x1b[31mred\x1b[0m\n", "page\fpage\x1a"].filter((text) => isBinary(Buffer.from(text)))).toEqual([]);
  });

  test("only encodings of files have names", () => {
    expect(["UTF8", " Shift-JIS ", "cp1252"].map(encodingNamed)).toEqual(["utf-8", "shift_jis", "windows-1252"]);
    expect(["hex", "utf-7", "constructor", "__proto__", "", "nonsense"].filter(encodingNamed)).toEqual([]);
  });
});

test("a character that does not fit is named", () => {
  const western = { name: "windows-1252", bom: false };
  expect(() => encodeText("a\n日本", western, "f")).toThrow(/U\+65E5 \(日\) on line 2/);
  expect(() => encodeText("\ufffd", western, "f")).toThrow(/U\+FFFD/);
  expect(() => encodeText("\ud83d", { name: "utf-8", bom: false }, "f")).toThrow(/half of a character/);
});

test("any bytes are either refused or written back exactly", () => {
  const piece = fc.constantFrom(
    "61",
    "20",
    "0a",
    "00",
    "e9",
    "c3a9",
    "efbbbf",
    "fffe",
    "feff",
    "82a0",
    "81",
    "8790",
    "d800",
  );
  const requested = fc.constantFrom(undefined, undefined, "shift_jis", "windows-1252", "utf-16le", "latin1");
  fc.assert(
    fc.property(fc.array(piece), requested, (pieces, name) => {
      const bytes = Buffer.from(pieces.join(""), "hex");
      let decoded;
      try {
        decoded = decodeForEditing(bytes, "f", { requested: name });
      } catch (error) {
        expect(error).toBeInstanceOf(BatonError);
        return;
      }
      expect(encodeText(decoded.text, decoded.encoding, "f")).toEqual(bytes);
    }),
    SEEDED,
  );
});
