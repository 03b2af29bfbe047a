import { BatonError } from "../../base/errors.js";
import { serveJobs } from "../../base/process/worker-jobs.js";
import { balanceFault, braceDeclarations } from "./braces.js";
import type { FoundSymbol, MarkdownSection, Outline, ParseFault, ParseResult, SyntaxFault } from "./declaration.js";
import { pickHeading, pickSymbol } from "./find-symbol.js";
import { RULES } from "./grammars/catalogue.js";
import { DeclarationReader } from "./grammars/declarations.js";
import { topLevels } from "./keys.js";
import type { Language } from "./languages.js";
import { LineIndex } from "./line-index.js";
import { headingsOf } from "./markdown.js";

interface ParseInput {
  readonly language: Language;
  readonly path: string;
  readonly text: string;
}

export interface SyntaxCheck extends ParseInput {
  readonly strict: boolean;
}

/** Kept, because even a repeated `import()` costs more than checking a small edit. */
let parsing: Promise<typeof import("./grammars/parse.js")> | undefined;

/** The parsers do not take a lone CR for a line break. An LF in its place keeps every offset. */
const parsable = (text: string): string => text.replaceAll(/\r(?!\n)/g, "\n");

async function read(
  { language, path, text: original }: ParseInput,
  wanted: "all" | "fault" | "strict fault",
): Promise<ParseResult> {
  const text = parsable(original);
  switch (language.reader) {
    case "markdown":
      return { declarations: headingsOf(text) };
    case "braces":
      return wanted === "all"
        ? { declarations: braceDeclarations(text, language.name) }
        : { declarations: [], fault: balanceFault(text, language.name) };
    case "json": {
      const { jsonFault, jsonKeys } = await import("./json.js");
      const json = text.replace(/^\ufeff/, " ");
      return {
        declarations: wanted === "all" ? jsonKeys(json) : [],
        fault: jsonFault(json, wanted === "strict fault"),
      };
    }
    case "yaml":
      return (await import("./yaml.js")).readYaml(text);
    case "grammar": {
      const { firstFault, withTree } = await (parsing ??= import("./grammars/parse.js"));
      return withTree({ grammar: language.grammar, path, text }, (root) => ({
        declarations: wanted === "all" ? new DeclarationReader(RULES[language.grammar], text, root).read() : [],
        fault: firstFault(root),
      }));
    }
  }
}

function refuseDeepNesting(error: unknown): never {
  if (!(error instanceof RangeError)) throw error;
  throw new BatonError("TOO_LARGE", "The file is nested too deeply to parse.", "Read or edit it by lines or by text.");
}

function locate({ language, text }: ParseInput, { offset, message }: ParseFault): SyntaxFault {
  return { language: language.name, ...new LineIndex(text).positionAt(offset), message };
}

async function wholeOutline(source: ParseInput): Promise<Outline> {
  const { name: language, reader } = source.language;
  const { declarations, fault } = await read(source, "all").catch(refuseDeepNesting);
  if (reader === "braces") {
    const note = `Approximate: ${language} is outlined from its braces, so declarations without a body are missing.`;
    return { language, declarations, approximate: true, note };
  }
  if (!fault) return { language, declarations, approximate: false };
  const { line, message } = locate(source, fault);
  const note = `Approximate: line ${line} does not parse as ${language} (${message}), so declarations may be missing or have wrong ranges.`;
  return { language, declarations, approximate: true, note };
}

async function outline(source: ParseInput): Promise<Outline> {
  const whole = await wholeOutline(source);
  if (source.language.reader !== "json" && source.language.reader !== "yaml") return whole;
  const { declarations, note } = topLevels(whole.declarations);
  return { ...whole, declarations, note: [whole.note, note].filter(Boolean).join(" ") || undefined };
}

async function firstError(source: SyntaxCheck): Promise<SyntaxFault | undefined> {
  const { fault } = await read(source, source.strict ? "strict fault" : "fault").catch(refuseDeepNesting);
  return fault && locate(source, fault);
}

async function whichParse(checks: readonly SyntaxCheck[]): Promise<boolean[]> {
  const verdicts: boolean[] = [];
  for (const check of checks) verdicts.push((await firstError(check)) === undefined);
  return verdicts;
}

async function symbol(input: ParseInput & { name: string }): Promise<FoundSymbol> {
  const { declarations, approximate, note } = await wholeOutline(input);
  const pick = input.language.reader === "markdown" ? pickHeading : pickSymbol;
  const { declaration, qualifiedName } = pick(declarations, input.name, input.path);
  const { children: _children, ...found } = declaration;
  return { ...found, qualifiedName, approximate, note };
}

function section({ path, text, heading }: { path: string; text: string; heading: string }): MarkdownSection {
  const { name, level, start, end, bodyStart, startLine, endLine } = pickHeading(
    headingsOf(text),
    heading,
    path,
  ).declaration;
  return { title: name, level, start, end, bodyStart, startLine, endLine };
}

const jobs = { outline, firstError, whichParse, symbol, section };
export type SyntaxJobs = typeof jobs;
serveJobs(jobs);
