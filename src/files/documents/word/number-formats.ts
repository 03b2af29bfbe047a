const ROMAN = Object.entries({
  M: 1000,
  CM: 900,
  D: 500,
  CD: 400,
  C: 100,
  XC: 90,
  L: 50,
  XL: 40,
  X: 10,
  IX: 9,
  V: 5,
  IV: 4,
  I: 1,
});
const LATIN = "abcdefghijklmnopqrstuvwxyz";
const RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя";
const CARDINALS =
  "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen Fifteen Sixteen Seventeen Eighteen Nineteen Twenty";
const ORDINALS =
  "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth Thirteenth Fourteenth Fifteenth Sixteenth Seventeenth Eighteenth Nineteenth Twentieth";
const LARGEST_SPELLED = 3_999;

function roman(value: number): string {
  let [rest, numeral] = [value, ""];
  for (const [symbol, worth] of ROMAN) {
    numeral += symbol.repeat(Math.floor(rest / worth));
    rest %= worth;
  }
  return numeral;
}

/** After z, Word goes on with aa, bb, cc. */
function lettered(value: number, alphabet: string): string {
  return alphabet.charAt((value - 1) % alphabet.length).repeat(Math.ceil(value / alphabet.length));
}

function ordinal(value: number): string {
  const isTeen = Math.floor(value / 10) % 10 === 1;
  return `${value}${(isTeen ? undefined : ["th", "st", "nd", "rd"][value % 10]) ?? "th"}`;
}

function hanCounting(value: number): string | undefined {
  if (value > 99) return undefined;
  const digit = (amount: number): string => "一二三四五六七八九".charAt(amount - 1);
  const tens = Math.floor(value / 10);
  return `${tens > 1 ? digit(tens) : ""}${tens > 0 ? "十" : ""}${digit(value % 10)}`;
}

const SPELLINGS = new Map<string, (value: number) => string | undefined>([
  ["upperRoman", roman],
  ["lowerRoman", (value) => roman(value).toLowerCase()],
  ["lowerLetter", (value) => lettered(value, LATIN)],
  ["upperLetter", (value) => lettered(value, LATIN).toUpperCase()],
  ["russianLower", (value) => lettered(value, RUSSIAN)],
  ["russianUpper", (value) => lettered(value, RUSSIAN).toUpperCase()],
  ["ordinal", ordinal],
  ["cardinalText", (value) => CARDINALS.split(" ")[value - 1]],
  ["ordinalText", (value) => ORDINALS.split(" ")[value - 1]],
  ["decimalEnclosedCircle", (value) => (value <= 20 ? String.fromCodePoint(0x245f + value) : String(value))],
  ["chineseCounting", hanCounting],
  ["chineseCountingThousand", hanCounting],
  ["japaneseCounting", hanCounting],
  ["taiwaneseCountingThousand", hanCounting],
]);

/** A counter in one of Word's number formats, or `undefined` where that spelling is not known here. */
export function spellNumber(value: number, format: string): string | undefined {
  if (format === "none" || format === "bullet") return "";
  if (format === "decimalZero") return String(value).padStart(2, "0");
  if (format === "decimal" || value < 1) return String(value);
  return value <= LARGEST_SPELLED ? SPELLINGS.get(format)?.(value) : undefined;
}
