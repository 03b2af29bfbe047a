// chardet guesses a legacy encoding. It is right on paragraphs, and wrong on a few words or on mostly ASCII files.
import { createRequire } from "node:module";
import { decodeBytes, encodingNamed } from "./codecs.js";

const WESTERN = "windows-1252";
const SAMPLE_BYTES = 16_384;
const MULTI_BYTE = /^(shift_jis|gb18030|big5|euc-jp|euc-kr)$/;
const LATIN = /125[024]|8859-2/;
/** Windows' supersets agree with these on every letter, and are what such files are nearly always saved in. */
const SUPERSETS: Readonly<Record<string, string>> = { "iso-8859-1": WESTERN, "iso-8859-9": "windows-1254" };
/** Kana tell Shift JIS from everything else, even in a few words. */
const KANA = /[ぁ-ん]{2}|[ァ-ヶ]{2}|[一-龠][ぁ-ん]/;

/** The lines that are not plain ASCII. Given all of a source file, chardet would judge the code and not its comments. */
function sampleOf(bytes: Buffer): Buffer {
  const text = bytes.toString("latin1");
  let sample = "";
  let taken = 0;
  for (const { 0: rest, index } of text.matchAll(/[\x80-\xff][^\n]{0,2000}\n?/g)) {
    const lead = text.slice(Math.max(taken, index - 200), index);
    sample += lead.slice(lead.lastIndexOf("\n") + 1) + rest;
    taken = index + rest.length;
    if (sample.length >= SAMPLE_BYTES) break;
  }
  return Buffer.from(sample, "latin1");
}

/** Western text has an accent or a sign here and there. Other scripts, read as Western, give runs of them. */
function looksWestern(sample: Buffer): boolean {
  const runs = [...decodeBytes(sample, WESTERN).matchAll(/(?<=([a-z]?))[^\0-\x7f]+(?=([a-z]?))/gi)];
  const odd = runs.filter(([run, before, after]) => {
    if (/[\ufffd¤¦¨¬¯¸ƒˆ˜]/.test(run) || (before && after && /[¹³¾£¥±¿¶]/.test(run))) return true;
    const letters = run.replaceAll(/[\u00a0«»“”‘’„…–—]/g, "").length;
    return letters > (before || after ? 2 : 1);
  });
  return odd.length * 10 <= runs.length;
}

/** The legacy encoding of text that is not Unicode. With too little to go on, it is Windows-1252. */
export function guessEncoding(bytes: Buffer): { name: string; confident: boolean } {
  const sample = sampleOf(bytes);
  // The sample may end in the middle of a character.
  const isValidIn = (name: string): boolean => !decodeBytes(sample, name).slice(0, -1).includes("\ufffd");
  const isWestern = looksWestern(sample);
  if (!isWestern && isValidIn("shift_jis") && KANA.test(decodeBytes(sample, "shift_jis"))) {
    return { name: "shift_jis", confident: true };
  }

  const { analyse } = createRequire(import.meta.url)("chardet") as typeof import("chardet");
  const [best, ...others] = analyse(sample).flatMap(({ name: label, confidence }) => {
    const known = /^(utf|ascii|iso-2022)/i.test(label) ? undefined : encodingNamed(label);
    if (known === undefined || !isValidIn(known)) return [];
    const name = SUPERSETS[known] ?? known;
    return (isWestern ? LATIN.test(name) : name !== WESTERN) ? [{ name, confidence }] : [];
  });
  const fallback = { name: WESTERN, confident: isWestern };
  if (best === undefined || (MULTI_BYTE.test(best.name) ? best.confidence < 50 : sample.length < 100)) return fallback;
  // chardet barely tells the Latin encodings apart, as in a list of Italian names, and Western is by far the most common.
  const isCloseRival = ({ name, confidence }: typeof best): boolean =>
    best.confidence - confidence < 10 && decodeBytes(sample, name) !== decodeBytes(sample, best.name);
  return isWestern && others.some(isCloseRival) ? fallback : { name: best.name, confident: true };
}
