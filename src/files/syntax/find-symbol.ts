import { BatonError } from "../../base/errors.js";
import { nearest } from "../../base/nearest.js";
import { count, listSome, showName } from "../../base/wording.js";
import { type Declaration, compactSource } from "./declaration.js";

type Nested<Item> = Declaration & { readonly children: readonly Item[] };

export interface SymbolCandidate<Item> {
  readonly declaration: Item;
  readonly qualifiedName: string;
}

/** One way to match a name. Matchers are tried in order, and the first that matches any candidate decides. */
type NameMatcher<Item> = (candidate: SymbolCandidate<Item>, name: string) => boolean;

const CHOICES_SHOWN = 12;

function flatten<Item extends Nested<Item>>(
  items: readonly Item[],
  separator: string,
  prefix = "",
): SymbolCandidate<Item>[] {
  return items.flatMap((declaration) => {
    const qualifiedName = prefix + declaration.name;
    return [
      { declaration, qualifiedName },
      ...flatten<Item>(declaration.children, separator, qualifiedName + separator),
    ];
  });
}

function matching<Item extends Declaration>(
  all: SymbolCandidate<Item>[],
  name: string,
  matchers: NameMatcher<Item>[],
): SymbolCandidate<Item>[] {
  for (const matcher of matchers) {
    const matches = all.filter((candidate) => matcher(candidate, name));
    if (matches.length > 0) return matches;
  }
  const [, bareName, digits] = /^(.+)@(\d+)$/s.exec(name) ?? [];
  if (bareName === undefined) return [];
  const line = Number(digits);
  const around = all.filter(
    ({ declaration: { documented } }) => documented.startLine <= line && line <= documented.endLine,
  );
  return matching(around, bareName, matchers);
}

function ambiguous(noun: string, name: string, path: string, matches: SymbolCandidate<Declaration>[]): BatonError {
  const shown = matches.slice(0, CHOICES_SHOWN);
  const choices = shown.map(
    ({ qualifiedName, declaration }) => `${compactSource(qualifiedName)}@${declaration.startLine}`,
  );
  const rows = shown.map(({ declaration }, index) => `  ${choices[index]}  ${declaration.signature}`);
  if (matches.length > shown.length) rows.push(`  and ${matches.length - shown.length} more`);
  return new BatonError(
    "AMBIGUOUS_MATCH",
    `${JSON.stringify(compactSource(name))} fits ${count(matches.length, noun)} in ${showName(path)}:\n${rows.join("\n")}`,
    `Name one as listed, with its line, such as ${JSON.stringify(choices[0])}.`,
    { details: { choices } },
  );
}

function missing(noun: string, name: string, path: string, all: SymbolCandidate<Declaration>[]): BatonError {
  const lastPart =
    name
      .replace(/@\d+$/, "")
      .split(/[.:#>]/)
      .at(-1) ?? name;
  const close = nearest(lastPart, new Set(all.map(({ declaration }) => declaration.name)));
  const offered = close === undefined ? all : all.filter(({ declaration }) => declaration.name === close);
  const names = offered.map(
    ({ qualifiedName, declaration }) => `${compactSource(qualifiedName)} (line ${declaration.startLine})`,
  );
  const hint =
    names.length === 0
      ? "It has none."
      : `${close === undefined ? "It has" : "Closest:"} ${listSome(names, CHOICES_SHOWN)}.`;
  return new BatonError(
    "NO_MATCH",
    `${showName(path)} has no ${noun} ${JSON.stringify(compactSource(name))}. ${hint}`,
    'Call read_file with view: "outline" to see all that the file holds.',
  );
}

function pick<Item extends Declaration>(
  noun: string,
  all: SymbolCandidate<Item>[],
  name: string,
  path: string,
  matchers: NameMatcher<Item>[],
): SymbolCandidate<Item> {
  const matches = matching(all, name.trim().normalize(), matchers);
  const [only] = matches;
  if (!only) throw missing(noun, name, path, all);
  if (matches.length > 1) throw ambiguous(noun, name, path, matches);
  return only;
}

const dotted = (name: string): string =>
  name
    .normalize()
    .replaceAll(/::|->|\\|(?<=\w)#/g, ".")
    .replace(/(?<!operator ?)\(\)$/, "");

/** Go writes a method as `(*Cart).Total`, PHP a field as `Cart::$items`, and Ruby a class's method as `self.load`. */
const withoutMarks = (name: string): string =>
  dotted(name)
    .replace(/\(\*?(\w+)\)(?=\.)/, "$1")
    .replace(/(?<=\.)\$|(?<=^|\.)self\./, "");

/** In C# and PHP, `namespace Shop;` has no body and holds for all that follows it. */
function namespaceAt(declarations: readonly Declaration[], offset: number): string | undefined {
  const last = declarations.findLast(({ kind, end }) => kind === "namespace" && end <= offset);
  return last?.children.length === 0 ? last.name : undefined;
}

/** A full name wins over the tail of a longer one, so that a top-level `run` can be named beside `Job.run`. */
export function pickSymbol(
  declarations: readonly Declaration[],
  name: string,
  path: string,
): SymbolCandidate<Declaration> {
  // A Rust `impl` and a constructor share the name of their type, which is what the bare name means.
  const named =
    (fits: (qualifiedName: string, wanted: string) => boolean, ...except: string[]): NameMatcher<Declaration> =>
    ({ qualifiedName, declaration }, wanted) =>
      !except.includes(declaration.kind) && fits(qualifiedName, wanted);
  const isTail = (qualifiedName: string, wanted: string): boolean =>
    `.${dotted(qualifiedName)}`.endsWith(`.${dotted(wanted)}`);
  return pick("symbol", flatten(declarations, "."), name, path, [
    named((qualifiedName, wanted) => dotted(qualifiedName) === dotted(wanted), "impl"),
    named(isTail, "impl", "constructor"),
    named(isTail),
    ({ declaration }, wanted) => declaration.signature === wanted,
    ({ qualifiedName, declaration }, wanted) => {
      const bare = withoutMarks(wanted).replace(/^\./, "");
      if (isTail(qualifiedName, bare)) return true;
      const namespace = isTail(bare, qualifiedName) ? namespaceAt(declarations, declaration.start) : undefined;
      return namespace !== undefined && isTail(`${namespace}.${qualifiedName}`, bare);
    },
  ]);
}

const loose = (title: string): string =>
  title.normalize().toLowerCase().replaceAll(/[*_`]/g, "").replaceAll(/\s+/g, " ");

export function pickHeading<Item extends Nested<Item>>(
  headings: readonly Item[],
  heading: string,
  path: string,
): SymbolCandidate<Item> {
  const exactly: NameMatcher<Item> = ({ qualifiedName, declaration }, wanted) =>
    declaration.signature === wanted || ` > ${qualifiedName}`.endsWith(` > ${wanted}`);
  const loosely: NameMatcher<Item> = ({ qualifiedName, declaration }, wanted) =>
    loose(declaration.signature) === loose(wanted) || loose(` > ${qualifiedName}`).endsWith(loose(` > ${wanted}`));
  return pick("heading", flatten(headings, " > "), heading, path, [exactly, loosely]);
}
