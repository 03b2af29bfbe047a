const PACKAGE =
  /\/\*[^]*?(?:\*\/|$)|\/\/.*|\bpackage\s+([\p{ID_Continue}$]+(?:\s*\.\s*[\p{ID_Continue}$]+)*)|\b(?:import|class|interface)\b/gu;

/** The package that a Java or Kotlin source declares outside its comments, or "" for none. */
export function packageOf(text: string): string {
  for (const [whole, name] of text.matchAll(PACKAGE)) {
    if (!whole.startsWith("/")) return name?.replaceAll(/\s/g, "") ?? "";
  }
  return "";
}
