import { checkBox } from "../markdown.js";

const zip = (stored: string, drawn: string): ReadonlyMap<string, string> =>
  new Map(Array.from(stored, (character, index) => [character, drawn.charAt(index)]));

const LATIN = "abcdefghijklmnopqrstuvwxyz";
const UNCHANGED = "0123456789!#%&()+,./:;<=>?[]°±";

/** These fonts draw other shapes in place of the letters, so that the stored `mg` can show as `μg`. */
const SYMBOL_FONTS = new Map([
  [
    "symbol",
    zip(
      `${LATIN}${LATIN.toUpperCase()}${UNCHANGED}-£³¹´®`,
      `αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ${UNCHANGED}−≤≥≠×→`,
    ),
  ],
  ["wingdings", zip("o¨xýþüû", "☐☐☒☒☑✓✗")],
  ["wingdings 2", zip("£QSTRPO", "☐☒☒☒☑✓✗")],
  ["wingdings 3", zip("", "")],
  ["webdings", zip("", "")],
]);

/** What a character looks like, if that is known. Office stores a symbol font's characters from U+F000 on, or plain. */
function shapeOf(character: string, font = ""): string | undefined {
  const shapes = SYMBOL_FONTS.get(font.toLowerCase());
  if (/[\uf000-\uf0ff]/.test(character)) return shapes?.get(String.fromCharCode(character.charCodeAt(0) - 0xf000));
  return shapes && character <= "\xff" ? shapes.get(character) : character;
}

export function asDrawn(text: string, font: string | undefined, notes: Set<string>): string {
  if (!SYMBOL_FONTS.has(font?.toLowerCase() ?? "") && !/[\uf000-\uf0ff]/.test(text)) return text;
  return text.replaceAll(/\S/g, (character) => {
    const shape = shapeOf(character, font);
    if (shape === undefined) notes.add("Some characters from symbol fonts are shown as [symbol].");
    return shape ?? "[symbol]";
  });
}

/** The marker of a list item. A box, a tick or a cross says something that a plain bullet does not. */
export function bulletOf(character: string, font: string | undefined): string {
  const drawn = shapeOf(character, font) ?? "";
  if (/^[☐□☑☒]/.test(drawn)) return `- ${checkBox(/^[☑☒]/.test(drawn))}`;
  return /^[✓✔✅✕✖✗✘❌]/.test(drawn) ? `- ${drawn}` : "-";
}
