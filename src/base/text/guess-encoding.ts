import { createRequire } from "node:module";
import { decodeBytes, encodingNamed } from "./codecs.js";

export interface Guess {
  readonly name: string;
  readonly confident: boolean;
}

const WESTERN = "windows-1252";
const SAMPLE_BYTES = 16_384;
const MULTI_BYTE = /^(shift_jis|gb18030|big5|euc-jp|euc-kr)$/;
/** Windows' supersets agree with these on every letter, and are what such files are nearly always saved in. */
const SUPERSETS: Readonly<Record<string, string>> = { "iso-8859-1": WESTERN, "iso-8859-9": "windows-1254" };

/** The lines that are not plain ASCII, since only they tell encodings apart. */
function sampleOf(bytes: Buffer): Buffer {
  const text = bytes.toString("latin1");
  const unusual = /[\x80-\xff][^\n]{0,2000}\n?/g;
  let sample = "";
  let taken = 0;
  for (let found = unusual.exec(text); found && sample.length < SAMPLE_BYTES; found = unusual.exec(text)) {
    const lead = text.slice(Math.max(taken, found.index - 200), found.index);
    sample += lead.slice(lead.lastIndexOf("\n") + 1) + found[0];
    taken = unusual.lastIndex;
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

/** Kana tell Shift-JIS from everything else, even in a few words, where statistics cannot. */
function looksJapanese(sample: Buffer): boolean {
  const text = decodeBytes(sample, "shift_jis").slice(0, -1);
  return /[ぁ-ん]{2}|[ァ-ヶ]{2}|[一-龠][ぁ-ん]/.test(text) && !text.includes("\ufffd");
}

function rankedByStatistics(sample: Buffer): { name: string; confidence: number }[] {
  const { analyse } = createRequire(import.meta.url)("chardet") as typeof import("chardet");
  return analyse(sample).flatMap(({ name: label, confidence }) => {
    const name = /^(utf|ascii|iso-2022)/i.test(label) ? undefined : encodingNamed(label);
    if (name === undefined || decodeBytes(sample, name).slice(0, -1).includes("\ufffd")) return [];
    return [{ name: SUPERSETS[name] ?? name, confidence }];
  });
}

/** The legacy encoding of text that is not Unicode. Statistics mislead on short text, so they count only when clear. */
export function guessEncoding(bytes: Buffer): Guess {
  const sample = sampleOf(bytes);
  const isWestern = looksWestern(sample);
  if (!isWestern && looksJapanese(sample)) return { name: "shift_jis", confident: true };

  const ranked = rankedByStatistics(sample).filter(({ name }) =>
    isWestern ? /125[024]|8859-2/.test(name) : name !== WESTERN,
  );
  const [best] = ranked;
  if (best === undefined) return { name: WESTERN, confident: isWestern };
  const reading = decodeBytes(sample, best.name);
  const rival = ranked.find(({ name }) => decodeBytes(sample, name) !== reading);
  const lead = best.confidence - (rival?.confidence ?? 0);
  const isClear = MULTI_BYTE.test(best.name) ? best.confidence >= 50 && lead >= 10 : sample.length >= 100 && lead >= 10;
  if (isClear) return { name: best.name, confident: true };
  return { name: WESTERN, confident: isWestern };
}
