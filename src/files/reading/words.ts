import { pace } from "../../base/pace.js";

const IDEOGRAPH = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー`;
const UNSPACED = String.raw`\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const SEPARATOR = String.raw`\s—、。，；：！？`;
/** Runs are bounded to keep each step short. A longer one goes on in the next token. */
const TOKEN = new RegExp(`([${IDEOGRAPH}])|([${UNSPACED}]{1,500})|[^${SEPARATOR}${IDEOGRAPH}${UNSPACED}]{1,500}`, "gu");
const LETTER_OR_DIGIT = /[\p{L}\p{N}]/u;
const CHARACTERS_BETWEEN_CHECKS = 32_768;

let segmenter: Intl.Segmenter | undefined;

function countByDictionary(run: string): number {
  segmenter ??= new Intl.Segmenter("th", { granularity: "word" });
  return [...segmenter.segment(run)].filter(({ isWordLike }) => isWordLike).length;
}

/**
 * A word is a run between spaces that holds a letter or a digit. Each Chinese or Japanese character counts as one, as
 * word processors have it. Thai and its neighbours, which put no spaces between words, are split by dictionary.
 */
export async function countWords(text: string, signal: AbortSignal): Promise<number> {
  let words = 0;
  let countedTo = -1;
  let pauseAt = CHARACTERS_BETWEEN_CHECKS;
  for (const { 0: token, 1: ideograph, 2: unspaced, index } of text.matchAll(TOKEN)) {
    if (ideograph !== undefined) words++;
    else if (unspaced !== undefined) words += countByDictionary(unspaced);
    else if (index === countedTo || LETTER_OR_DIGIT.test(token)) {
      if (index !== countedTo) words++;
      countedTo = index + token.length;
    }
    if (index < pauseAt) continue;
    pauseAt = index + CHARACTERS_BETWEEN_CHECKS;
    await pace(signal);
  }
  return words;
}

/** Code points, as `wc -m` counts them, except that a line end is one character whichever kind it is. */
export function countCharacters(text: string): number {
  return text.replaceAll(/\r(?=\n)|[\udc00-\udfff]/g, "").length;
}
