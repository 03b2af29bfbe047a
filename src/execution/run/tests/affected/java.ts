import { baseOf } from "../../../../base/paths.js";
import { packageOf } from "../../../code/languages/java/package-name.js";
import { captured, endingsOf, type Language } from "./language.js";

const stemOf = (path: string): string => baseOf(path).replace(/\.\w+$/, "");
const qualified = (packageName: string, name: string): string => (packageName === "" ? name : `${packageName}.${name}`);

/** The class that a source file is named after, with its package. */
export function classNameOf(path: string, text: string): string {
  return qualified(packageOf(text), stemOf(path));
}

/** The types that a file may mean by these simple names, given its package and its imports. */
function typesMeant(text: string, names: readonly string[]): string[] {
  const packages = [packageOf(text), ...captured(text, /^[ \t]*import[ \t]+([\w.]+)\.\*/gm)];
  return [...new Set(names)].flatMap((name) => packages.map((packageName) => qualified(packageName, name)));
}

/** Java needs no import within a package, so a file depends on every visible type whose name it holds. */
export const JAVA: Language = {
  links: "packages, imports and type names",
  isSource: (path) => /\.(java|kt)$/.test(path),
  isTest: (path) =>
    JAVA.isSource(path) && !/(^|\/)src\/main\//.test(path) && /^Test|(Tests?|TestCase)$/.test(stemOf(path)),
  isGlobal: (path) => stemOf(path) === "module-info",
  provides(path, text) {
    if (text === "") return endingsOf(path.replace(/\.\w+$/, ""), ".");
    const declared = captured(text, /\b(?:class|interface|enum|record|object)\s+(\p{Lu}[\p{L}\p{N}_$]*)/gu);
    return [stemOf(path), ...declared].map((name) => qualified(packageOf(text), name));
  },
  needs(_, text) {
    const names = text.match(/[\p{L}\p{N}_$.]+/gu) ?? [];
    const inFull = names.flatMap((name) => /^(?:[^\p{Lu}.][^.]*\.)+\p{Lu}[^.]*/u.exec(name)?.[0] ?? []);
    const simple = names.flatMap((name) => name.split(".")).filter((name) => /^\p{Lu}/u.test(name));
    return [...inFull, ...typesMeant(text, simple)];
  },
};
