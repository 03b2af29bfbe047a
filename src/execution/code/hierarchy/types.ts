import type { TypeHierarchyItem } from "vscode-languageserver-protocol";
import { BatonError } from "../../../base/errors.js";
import { type Occurrence, occurrencesOf, usesOf } from "../references.js";
import type { Session } from "../servers/session.js";
import { distinct, keyOf, type Locations, locationsOf, meaningsOf } from "../symbols/by-position.js";
import { compare, declarationsIn, enclosing, isType, type Subject } from "../symbols/declarations.js";
import { basesAfter } from "./bases.js";
import { type Relative, subjectOf } from "./items.js";

type Direction = "supertypes" | "subtypes";

export async function typesOf(session: Session, subject: Subject, direction: Direction): Promise<Relative[]> {
  if (!isType(subject) && subject.library === undefined) {
    const message = `The ${subject.kind} ${subject.qualifiedName} is not a class or an interface.`;
    throw new BatonError(
      "INVALID_ARGUMENT",
      message,
      'For what overrides a method, use find_references with kind "implementations".',
    );
  }
  if (!session.can("typeHierarchyProvider")) return derive(session, subject, direction);
  const [item] = (await session.ask<TypeHierarchyItem[]>("prepareTypeHierarchy", subject.anchor)) ?? [];
  if (item !== undefined) return step(session, item, direction);
  throw new BatonError(
    "NOT_FOUND",
    `The server has no hierarchy for ${subject.qualifiedName}.`,
    "Use find_references.",
  );
}

async function step(session: Session, item: TypeHierarchyItem, direction: Direction): Promise<Relative[]> {
  const relatives: Relative[] = [];
  for (const other of (await session.request<TypeHierarchyItem[]>(`typeHierarchy/${direction}`, { item })) ?? []) {
    const subject = await subjectOf(session, other);
    if (subject !== undefined) relatives.push({ subject, next: () => step(session, other, direction) });
  }
  return relatives;
}

/** Builds a step from the heads of class declarations, with the server saying what each name in them means. */
async function derive(session: Session, subject: Subject, direction: Direction): Promise<Relative[]> {
  const types = await (direction === "supertypes" ? basesOf(session, subject) : heirsOf(session, subject));
  return distinct(types).map((type) => ({ subject: type, next: () => derive(session, type, direction) }));
}

async function basesOf(session: Session, { source, anchor }: Subject): Promise<Subject[]> {
  if (source === undefined) return [];
  const bases: Subject[] = [];
  for (const word of basesAfter(source.text, source.offsetAt(anchor.position))) {
    bases.push(...(await meaningsOf(session, source, word, { orAlias: true })));
  }
  return bases;
}

async function heirsOf(session: Session, subject: Subject): Promise<Subject[]> {
  await session.loadUsesOf(subject.name);
  const heirs: Subject[] = [];
  for (const { source, range } of await usesOf(session, subject)) {
    const type = enclosing(await declarationsIn(session, source), range.start);
    if (type === undefined || !isType(type)) continue;
    const bases = basesAfter(source.text, source.offsetAt(type.anchor.position));
    if (bases.some(({ offset }) => offset === source.offsetAt(range.start))) heirs.push(type);
  }
  return heirs;
}

/** The subtypes of a type, or what overrides a member. */
export async function implementationsOf(session: Session, subject: Subject): Promise<Occurrence[]> {
  const isOffered = session.can("implementationProvider");
  const locations = isOffered ? locationsOf(await session.ask<Locations>("implementation", subject.anchor)) : [];
  for (const { anchor } of !isOffered || session.dialect.staysInProject ? await inheritors(session, subject) : []) {
    locations.push({ uri: anchor.uri, range: { start: anchor.position, end: anchor.position } });
  }
  const found = await occurrencesOf(session, locations);
  return found.filter(
    ({ source, range }) => source !== subject.source || compare(range.start, subject.anchor.position) !== 0,
  );
}

async function inheritors(session: Session, subject: Subject): Promise<Subject[]> {
  const declarations = subject.source === undefined ? [] : await declarationsIn(session, subject.source);
  const owner = declarations.find((declaration) => declaration === subject && !isType(subject))?.parent ?? subject;
  const family = new Map([[keyOf(owner.anchor), owner]]);
  for (const type of family.values()) {
    for (const heir of await heirsOf(session, type)) family.set(keyOf(heir.anchor), heir);
  }
  if (owner === subject) return [...family.values()];
  const members: Subject[] = [];
  for (const type of family.values()) {
    const inFile = type.source === undefined ? [] : await declarationsIn(session, type.source);
    members.push(...inFile.filter(({ name, parent }) => name === subject.name && parent === type));
  }
  return members;
}
