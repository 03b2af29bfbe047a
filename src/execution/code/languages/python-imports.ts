const FROM_IMPORT = /^[ \t]*from[ \t]+(\.*)([\p{L}\p{N}_.]*)[ \t]+import[ \t]*(\([^()]*\)|(?:\\\r?\n|.)*)/gmu;
const NAME = /[\p{L}\p{N}_.]+/gu;

/** The dotted names of what a Python file imports: `from a import b` gives `a` and `a.b`. */
export function importedNames(path: string, text: string): string[] {
  const plain = [...text.matchAll(/^[ \t]*import[ \t]+(.+)/gm)].flatMap(([, list = ""]) => list.match(NAME) ?? []);
  const from = [...text.matchAll(FROM_IMPORT)].flatMap(([, dots = "", module = "", list = ""]) => {
    const base = [...(dots === "" ? [] : path.split("/").slice(0, -dots.length)), module].filter(Boolean);
    return ["", ...(list.match(NAME) ?? [])].map((name) => [...base, name].filter(Boolean).join("."));
  });
  return [...plain, ...from];
}
