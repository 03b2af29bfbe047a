import { baseOf } from "../../base/paths.js";

export type Grammar =
  "typescript" | "tsx" | "javascript" | "python" | "java" | "go" | "rust" | "c" | "cpp" | "c-sharp" | "ruby" | "php";

export type Language =
  | { readonly name: string; readonly reader: "grammar"; readonly grammar: Grammar }
  | { readonly name: string; readonly reader: "braces" | "markdown" | "json" | "yaml" };

const parsed = (name: string, grammar: Grammar): Language => ({ name, reader: "grammar", grammar });
const braces = (name: string): Language => ({ name, reader: "braces" });

/** Each language with its extensions, or with whole file names where those have none. */
const LANGUAGES: readonly (readonly [Language, string])[] = [
  [parsed("TypeScript", "typescript"), ".ts .mts .cts"],
  [parsed("TypeScript", "tsx"), ".tsx"],
  [parsed("JavaScript", "javascript"), ".js .mjs .cjs .jsx"],
  [parsed("Python", "python"), ".py .pyi .pyw"],
  [parsed("Java", "java"), ".java"],
  [parsed("Go", "go"), ".go"],
  [parsed("Rust", "rust"), ".rs"],
  [parsed("C", "c"), ".c"],
  [parsed("C++", "cpp"), ".h .cpp .cc .cxx .c++ .hpp .hh .hxx .ino"],
  [parsed("C#", "c-sharp"), ".cs"],
  [parsed("Ruby", "ruby"), ".rb .rake .gemspec rakefile gemfile"],
  [parsed("PHP", "php"), ".php .phtml"],
  [braces("Groovy"), ".groovy .gvy .gradle jenkinsfile"],
  [braces("Kotlin"), ".kt .kts"],
  [braces("Scala"), ".scala .sc"],
  [braces("Swift"), ".swift"],
  [braces("Dart"), ".dart"],
  [braces("Zig"), ".zig"],
  [braces("Solidity"), ".sol"],
  [braces("Protocol Buffers"), ".proto"],
  [{ name: "Markdown", reader: "markdown" }, ".md .markdown .mdx .mdc"],
  [{ name: "JSON", reader: "json" }, ".json .jsonc .webmanifest .ipynb"],
  [{ name: "YAML", reader: "yaml" }, ".yaml .yml"],
];

const BY_ENDING = new Map(
  LANGUAGES.flatMap(([language, endings]) => endings.split(" ").map((ending) => [ending, language] as const)),
);

export const LANGUAGE_NAMES: readonly string[] = [...new Set(LANGUAGES.map(([language]) => language.name))];

export function languageOf(path: string): Language | undefined {
  const name = baseOf(path).toLowerCase();
  return BY_ENDING.get(name.slice(Math.max(0, name.lastIndexOf("."))));
}
