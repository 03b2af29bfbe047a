import { serveJobs } from "../process/worker-jobs.js";
import type { FoundSymbol, Outline, Section, SyntaxFault } from "./declaration.js";
import { pickHeading, pickSymbol } from "./find-symbol.js";
import type { Language } from "./languages.js";
import { headingsOf } from "./markdown.js";

interface Source {
  readonly language: Language;
  readonly text: string;
}

async function outline({ language, text }: Source): Promise<Outline> {
  return {
    language: language.name,
    approximate: language.reader !== "markdown",
    declarations: language.reader === "markdown" ? headingsOf(text) : [],
  };
}

async function firstError(_source: Source): Promise<SyntaxFault | undefined> {
  return undefined;
}

async function symbol(input: Source & { path: string; name: string }): Promise<FoundSymbol> {
  const { declarations, approximate, note } = await outline(input);
  const pick = input.language.reader === "markdown" ? pickHeading : pickSymbol;
  const { declaration, qualifiedName } = pick(declarations, input.name, input.path);
  const { children: _children, ...found } = declaration;
  return { ...found, qualifiedName, approximate, note };
}

function section({ path, text, heading }: { path: string; text: string; heading: string }): Section {
  const { name, level, start, end, bodyStart, startLine, endLine } = pickHeading(
    headingsOf(text),
    heading,
    path,
  ).declaration;
  return { title: name, level, start, end, bodyStart, startLine, endLine };
}

const jobs = { outline, firstError, symbol, section };
export type SyntaxJobs = typeof jobs;
serveJobs(jobs);
