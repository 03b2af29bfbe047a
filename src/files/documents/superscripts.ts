// Raised and lowered text, such as a footnote mark or an exponent, must not run into the number beside it.
// Whether it needs marks depends on its neighbours, so it is bracketed by noncharacters until its line is whole.

export type ScriptPosition = "raised" | "lowered";

const [RAISED, LOWERED, END] = ["\ufdd0", "\ufdd1", "\ufdd2"];
const SCRIPTS = /([\ufdd0\ufdd1])([^\ufdd0-\ufdd2]*(?:\ufdd2\1[^\ufdd0-\ufdd2]*)*)\ufdd2/g;
/** These mean the same on the baseline, where a search for `1st` finds them. */
const NEEDS_NO_MARK = /^(?:st|nd|rd|th|er|re|ème|[^\p{L}\p{N}+−-]*)$/u;

/** Reads `vertAlign`, as Word and Excel spell it. */
export function scriptOf(alignment: string | undefined): ScriptPosition | undefined {
  return alignment === "superscript" ? "raised" : alignment === "subscript" ? "lowered" : undefined;
}

export function inScript(text: string, script: ScriptPosition | undefined): string {
  return script === undefined || text === "" ? text : `${script === "raised" ? RAISED : LOWERED}${text}${END}`;
}

/** Writes scripts as Pandoc does, `450^1^` and `101~2~`. Lowered text is marked only beside a digit, so `H2O` stays. */
export function markScripts(line: string): string {
  return line.replaceAll(SCRIPTS, (whole, kind: string, runs: string, offset: number) => {
    const text = runs.replaceAll(END + kind, "");
    const core = text.trim();
    const neighbours = line.charAt(offset - 1) + line.charAt(offset + whole.length);
    const isPlain = NEEDS_NO_MARK.test(core) || (kind === LOWERED && !/\d/.test(neighbours));
    const mark = kind === RAISED ? "^" : "~";
    return isPlain ? text : text.replace(core, () => mark + core + mark);
  });
}
