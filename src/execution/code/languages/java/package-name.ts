const PACKAGE =
  /\/\*[^]*?(?:\*\/|$)|\/\/.*|\bpackage\s+([\p{ID_Continue}$]+(?:\s*\.\s*[\p{ID_Continue}$]+)*)|\b(?:import|class|interface)\b/gu;

/** The package that a Java or Kotlin source declares outside its comments, and the offset of its name. */
export function packageStatementIn(text: string): { name: string; offset: number } | undefined {
  for (const { 0: whole, 1: name, index } of text.matchAll(PACKAGE)) {
    if (whole.startsWith("/")) continue;
    return name === undefined
      ? undefined
      : { name: name.replaceAll(/\s/g, ""), offset: index + whole.length - name.length };
  }
  return undefined;
}

/** "" for a source with no package. */
export const packageOf = (text: string): string => packageStatementIn(text)?.name ?? "";
