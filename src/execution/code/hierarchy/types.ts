import type { TypeHierarchyItem } from "vscode-languageserver-protocol";
import { BatonError, invalid } from "../../../base/errors.js";
import { type Occurrence, occurrencesOf, usesOf } from "../references.js";
import type { CodeSession } from "../servers/session.js";
import { isInstalled } from "../sources/locations.js";
import { definitionsOf, distinct, positionKeyOf, type Locations, locationsOf } from "../symbols/by-position.js";
import {
  type CodeSymbol,
  comparePositions,
  declarationsIn,
  type DeclaredSymbol,
  enclosing,
  isType,
} from "../symbols/declarations.js";
import { basesAfter } from "./bases.js";
import { type Relative, symbolOf } from "./items.js";

type TypeDirection = "supertypes" | "subtypes";

export async function typesOf(session: CodeSession, symbol: CodeSymbol, direction: TypeDirection): Promise<Relative[]> {
  if (!isType(symbol) && symbol.library === undefined) {
    const message = `The ${symbol.kind} ${symbol.qualifiedName} is not a class or an interface.`;
    throw invalid(message, 'For what overrides a method, use find_references with kind "implementations".');
  }
  if (!session.can("typeHierarchyProvider")) return derive(session, symbol, direction);
  const [item] = (await session.ask<TypeHierarchyItem[]>("prepareTypeHierarchy", symbol.anchor)) ?? [];
  if (item !== undefined) return relativesOf(session, item, direction);
  throw new BatonError("NOT_FOUND", `The server has no hierarchy for ${symbol.qualifiedName}.`, "Use find_references.");
}

async function relativesOf(
  session: CodeSession,
  item: TypeHierarchyItem,
  direction: TypeDirection,
): Promise<Relative[]> {
  const relatives: Relative[] = [];
  for (const other of (await session.request<TypeHierarchyItem[]>(`typeHierarchy/${direction}`, { item })) ?? []) {
    const symbol = await symbolOf(session, other);
    if (symbol !== undefined) relatives.push({ symbol, next: () => relativesOf(session, other, direction) });
  }
  return relatives;
}

/** For a server with no type hierarchy: reads the heads of classes, and has the server resolve the names there. */
async function derive(session: CodeSession, symbol: CodeSymbol, direction: TypeDirection): Promise<Relative[]> {
  const types = await (direction === "supertypes" ? basesOf(session, symbol) : subtypesOf(session, symbol));
  return distinct(types).map((type) => ({ symbol: type, next: () => derive(session, type, direction) }));
}

async function basesOf(session: CodeSession, { source, anchor }: CodeSymbol): Promise<CodeSymbol[]> {
  if (source === undefined) return [];
  const bases: CodeSymbol[] = [];
  for (const word of basesAfter(source.text, source.offsetAt(anchor.position))) {
    bases.push(...(await definitionsOf(session, source, word, { orAlias: true })));
  }
  return bases;
}

async function subtypesOf(session: CodeSession, symbol: CodeSymbol): Promise<CodeSymbol[]> {
  await session.loadUsesOf(symbol.name);
  const subtypes: CodeSymbol[] = [];
  for (const { source, range } of await usesOf(session, symbol)) {
    const type = enclosing(await declarationsIn(session, source), range.start);
    if (type === undefined || !isType(type)) continue;
    const bases = basesAfter(source.text, source.offsetAt(type.anchor.position));
    if (bases.some(({ offset }) => offset === source.offsetAt(range.start))) subtypes.push(type);
  }
  return subtypes;
}

/** The subtypes of a type, or what overrides a member. */
export async function implementationsOf(session: CodeSession, symbol: CodeSymbol): Promise<Occurrence[]> {
  const isOffered = session.can("implementationProvider");
  const locations = isOffered ? locationsOf(await session.ask<Locations>("implementation", symbol.anchor)) : [];
  for (const { anchor } of !isOffered || session.dialect.staysInProject ? await inheritors(session, symbol) : []) {
    locations.push({ uri: anchor.uri, range: { start: anchor.position, end: anchor.position } });
  }
  const found = await occurrencesOf(session, locations);
  return found.filter(
    ({ source, range }) => source !== symbol.source || comparePositions(range.start, symbol.anchor.position) !== 0,
  );
}

/**
 * A symbol, then the members that override it or that it overrides, at any remove. A server with a type hierarchy of
 * its own takes those for one symbol already.
 */
export async function overrideFamilyOf(session: CodeSession, symbol: CodeSymbol): Promise<CodeSymbol[]> {
  const family = new Map([[positionKeyOf(symbol.anchor), symbol]]);
  const isPrivate = /^#|^__(?!.*__$)/.test(symbol.name);
  if (isPrivate || session.can("typeHierarchyProvider") || !session.can("referencesProvider")) return [symbol];
  for (const member of family.values()) {
    const owner = (await declarationsIn(session, member.source)).find((declaration) => declaration === member)?.parent;
    if (owner === undefined || !isType(owner)) continue;
    for (const other of await relatedMembers(session, owner, symbol.name)) {
      if (!isInstalled(other.source.path)) family.set(positionKeyOf(other.anchor), other);
    }
  }
  return [...family.values()];
}

/** The members of one name in a type, its bases and its subtypes. */
export async function relatedMembers(session: CodeSession, type: CodeSymbol, name: string): Promise<DeclaredSymbol[]> {
  const types = [...(await reachable(session, type, basesOf)), ...(await reachable(session, type, subtypesOf))];
  return membersNamed(session, distinct(types), name);
}

async function inheritors(session: CodeSession, symbol: CodeSymbol): Promise<CodeSymbol[]> {
  const declarations = await declarationsIn(session, symbol.source);
  const owner = declarations.find((declaration) => declaration === symbol && !isType(symbol))?.parent ?? symbol;
  const types = await reachable(session, owner, subtypesOf);
  return owner === symbol ? types : membersNamed(session, types, symbol.name);
}

/** A type with all its bases, or all its subtypes. */
async function reachable(session: CodeSession, start: CodeSymbol, step: typeof basesOf): Promise<CodeSymbol[]> {
  const types = new Map([[positionKeyOf(start.anchor), start]]);
  for (const type of types.values()) {
    for (const next of await step(session, type)) types.set(positionKeyOf(next.anchor), next);
  }
  return [...types.values()];
}

async function membersNamed(
  session: CodeSession,
  types: readonly CodeSymbol[],
  wanted: string,
): Promise<DeclaredSymbol[]> {
  const members: DeclaredSymbol[] = [];
  for (const type of types) {
    const inFile = await declarationsIn(session, type.source);
    members.push(...inFile.filter(({ name, parent }) => name === wanted && parent === type));
  }
  return members;
}
