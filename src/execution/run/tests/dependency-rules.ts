import { posix } from "node:path";
import { baseOf, parentOf } from "../../../base/paths.js";
import { packageOf } from "../../code/languages/java/package-name.js";
import { importedNames } from "../../code/languages/python-imports.js";

const EXTENSION = /\.([cm]?[jt]sx?|vue|svelte)$/;
const SPECIFIER = /\b(?:from|import|require|mock|importActual)\s{0,20}\(?\s{0,20}["'`]([^"'`\n?]{1,300})["'`?]/g;

/** What choosing tests needs to know of a language. A file depends on those that provide a key which it needs. */
export interface DependencyRules {
  /** What the links between files are, to complete "found by …". */
  readonly links: string;
  isSource(path: string): boolean;
  isTest(path: string): boolean;
  /** Whether a source file acts on tests that never name it, as a runner's configuration does. */
  isGlobal(path: string): boolean;
  /** `text` is empty for a file that was deleted. */
  provides(path: string, text: string): string[];
  needs(path: string, text: string): string[];
}

/** `a/b/c`, `b/c` and `c`: the names that a file goes by when it is not known where the search for it starts. */
function pathSuffixesOf(path: string, separator: string): string[] {
  const names = path.split("/");
  return names.map((_, index) => names.slice(index).join(separator));
}

export function captured(text: string, pattern: RegExp): string[] {
  return Array.from(text.matchAll(pattern), (match) => match[1] ?? "");
}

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
export const JAVA: DependencyRules = {
  links: "packages, imports and type names",
  isSource: (path) => /\.(java|kt)$/.test(path),
  isTest: (path) =>
    JAVA.isSource(path) && !/(^|\/)src\/main\//.test(path) && /^Test|(Tests?|TestCase)$/.test(stemOf(path)),
  isGlobal: (path) => stemOf(path) === "module-info",
  provides(path, text) {
    if (text === "") return pathSuffixesOf(path.replace(/\.\w+$/, ""), ".");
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

/** An import may leave out the extension and `/index`, or say .js for .ts. */
const moduleOf = (path: string): string =>
  path
    .replace(EXTENSION, "")
    .replace(/(^|\/)index$|\/$/, "")
    .replace(/^\.$/, "");

export const JAVASCRIPT: DependencyRules = {
  links: "imports",
  isSource: (path) => EXTENSION.test(path),
  isTest: (path) => /\.(test|spec)\.[cm]?[jt]sx?$/.test(path),
  isGlobal: (path) =>
    /(^|[/.])(config|workspace|setup[\w-]*|[\w-]*[sS]etup)\.\w+$/.test(path) && !/(^|\/)src\/config\./.test(path),
  provides: (path) => [`/${moduleOf(path)}`, ...pathSuffixesOf(moduleOf(path), "/")],
  needs: (path, text) =>
    captured(text, SPECIFIER).map((specifier) =>
      specifier.startsWith(".")
        ? `/${moduleOf(posix.join(parentOf(path), specifier))}`
        : // An alias such as @/lib/price or #lib/price is taken to name the end of a path.
          moduleOf(specifier.replace(/^[@~#$]\/?/, "")),
    ),
};

/** `node --test` has more ways to name a test file. */
export const NODE_JAVASCRIPT: DependencyRules = {
  ...JAVASCRIPT,
  isTest: (path) => /(^|\/)test\/.*\.[cm]?js$|(^|[/._-])test\.[cm]?[jt]s$|(^|\/)test-[^/]+\.[cm]?js$/.test(path),
};

/** Importing `a.b` runs `a` too. */
function withParents(module: string): string[] {
  return module.split(".").map((_, index, names) => names.slice(0, index + 1).join("."));
}

export const PYTHON: DependencyRules = {
  links: "imports",
  isSource: (path) => path.endsWith(".py"),
  isTest: (path) => /(^|\/)test_[^/]*\.py$|_test\.py$/.test(path),
  isGlobal: (path) => baseOf(path) === "conftest.py",
  provides: (path) => pathSuffixesOf(path.replace(/(\/__init__)?\.py$/, ""), "."),
  needs: (path, text) => importedNames(path, text).flatMap(withParents),
};
