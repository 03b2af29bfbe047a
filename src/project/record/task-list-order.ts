import { pace } from "../../base/pace.js";
import { oneLine } from "../wording.js";

/** A task as its list has it, before its dependencies are resolved. */
export interface ListEntry {
  /** The list's own id, from `idKey`. Empty if it has none. */
  readonly id: string;
  /** The part of the file within which ids are meant, if it holds several lists. */
  readonly scope?: string;
  /** The id and markers as written, such as `T004 [P]`. */
  readonly label: string;
  /** The headings and parents above it. */
  readonly place: string;
  readonly title: string;
  /** Present if the title leaves out a part of the task's sentence. */
  readonly fullText?: string;
  readonly body: string;
  readonly status: "todo" | "done" | "dropped";
  /** Whether it waits for the tasks above it, does so together with its neighbours, or has no place in an order. */
  readonly order: "serial" | "parallel" | "free";
  /** Lines that may name its dependencies. */
  readonly statements: readonly string[];
  readonly notes: readonly string[];
}

interface Order {
  readonly dependsOn: number[];
  /** Whether it names a dependency that is no task of the list. */
  readonly isIncomplete: boolean;
  readonly notes: string[];
}

/** Bounds the edges that one range or one step between parallel groups may add for a task. */
const MOST_IN_RANGE = 50;
const MOST_SHARED = 8;

export const NUMBER = String.raw`\d{1,6}(?:\.\d{1,4}){0,4}[a-z]?`;
export const TASK_WORD = String.raw`(?:tasks?[ #-]{0,2}T?|T-?)`;
/** A bare number counts only as an item of a list, so that "Phase 2" and "3 libraries" name no task. */
const REFERENCE = new RegExp(
  String.raw`(?:\b${TASK_WORD}|(?<=(?:^|[,;&+]|\band)[\s*]{0,4})(?=[\d.]{1,30}[a-z]?\s?(?:$|[,;&+(*_–-]|and\b|to\b)))` +
    String.raw`(${NUMBER})\b(?:\s?(?:[-–]|\.\.|to|through)\s?${TASK_WORD}?(${NUMBER})\b)?`,
  "gi",
);
const FIELD = /^\W{0,12}_?(?:depends(?: on)?|dependenc(?:y|ies)|blocked by|prerequisites?)[*_]{0,2}:[*_\s]*(.*)/i;
const PHRASE = new RegExp(
  String.raw`\((?:depends on|depends:|blocked by)[:\s]+([^()]{1,300})|` +
    String.raw`(?<!not |n't )\b(?:depends on|blocked by|requires|after):? (?=${TASK_WORD}\d)((?:[^();.]|\.\d){1,300})`,
  "gi",
);
const NOTHING = /^\W*(?:$|none\b|no\b|nothing\b|n\/a\b)/i;
const EARLIER_PART = /\b(?:phases?|steps?|stages?|previous|above)\b/i;
const RELATION = /(?<!not |n't )\b(?:(blocks?|before|precedes?)|depends? on|requires?|after|blocked by)\b/i;

/** One spelling for `001`, `1` and `1.0`. */
export function idKey(number: string): string {
  return number
    .toLowerCase()
    .replace(/^0+(?=\d)/, "")
    .replace(/\.0$/, "");
}

/**
 * What each task waits for: the dependencies that the list names, and the order of its lines.
 * @param remarks Lines about the whole list, such as "T008 blocks T009".
 */
export async function orderOf(entries: readonly ListEntry[], remarks: readonly string[]): Promise<Order[]> {
  const ids = new Map<string, number>();
  const remember = ({ scope = "", id }: ListEntry, position: number): unknown => ids.set(`${scope} ${id}`, position);
  // Where numbering starts again, an id means the nearest task above, or else the first below.
  for (const [position, entry] of [...entries.entries()].reverse()) remember(entry, position);

  const nodes: Node[] = [];
  for (const [position, entry] of entries.entries()) {
    await pace();
    remember(entry, position);
    nodes.push(readStatements(entry, position, (id) => ids.get(`${entry.scope ?? ""} ${id}`)));
  }
  for (const sentence of remarks.flatMap((line) => line.slice(0, 500).split(/[;.]\s/))) {
    await pace();
    addRemark(nodes, sentence, (id) => ids.get(` ${id}`));
  }
  addLineOrder(sorted(nodes));
  return nodes.map(({ waitsFor, isIncomplete, notes }) => ({
    dependsOn: [...waitsFor].sort((a, b) => a - b),
    isIncomplete,
    notes,
  }));
}

interface Node {
  readonly entry: ListEntry;
  readonly position: number;
  readonly parallel: boolean;
  readonly waitsFor: Set<number>;
  readonly isIncomplete: boolean;
  readonly notes: string[];
}

type Find = (id: string) => number | undefined;

/** The positions that a text names, with undefined for an id that no task has. A step's id stands for its task. */
function positionsIn(text: string, find: Find): (number | undefined)[] {
  const locate = (id: string): number | undefined => find(idKey(id)) ?? find(idKey(id).replace(/\.\d+$/, ""));
  return [...text.replace(/\.$/, "").matchAll(REFERENCE)].flatMap(([, from = "", to = from]) => {
    const [first, last] = [locate(from), locate(to)];
    if (first === undefined || last === undefined || last < first) return [first, last];
    if (last - first >= MOST_IN_RANGE) return [first, last, undefined];
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}

function readStatements(entry: ListEntry, position: number, find: Find): Node {
  const waitsFor = new Set<number>();
  const notes: string[] = [];
  let [hasField, isIncomplete] = [false, false];
  for (const line of entry.statements) {
    const field = FIELD.exec(line)?.[1];
    hasField ||= field !== undefined;
    const texts = field === undefined ? [...line.matchAll(PHRASE)].map((match) => match[1] ?? match[2] ?? "") : [field];
    for (const text of texts.filter((one) => !NOTHING.test(one))) {
      const named = positionsIn(text, find);
      for (const other of named) if (other !== undefined && other !== position) waitsFor.add(other);
      if (named.length > 0 && !named.includes(undefined)) continue;
      notes.push(`Its dependency "${oneLine(text, 80)}" could not be matched to tasks of the list.`);
      // "Dependencies: lodash" is about no task, and the order of the list sees to an earlier phase.
      const isAboutTask = /depends|blocked/i.test(line) && (entry.order === "free" || !EARLIER_PART.test(text));
      isIncomplete ||= named.length > 0 || isAboutTask;
    }
  }
  // A task that lists all its dependencies need not wait for its neighbours.
  const parallel = entry.order === "parallel" || (hasField && notes.length === 0);
  return { entry, position, waitsFor, isIncomplete, notes, parallel };
}

/** Prose is easily misread, so it only orders parallel neighbours as they stand. The order of lines does the rest. */
function addRemark(nodes: readonly Node[], sentence: string, find: Find): void {
  const [left = "", leftIsFirst, right = ""] = sentence.split(RELATION);
  const named = (text: string): Node[] =>
    positionsIn(text, find)
      .flatMap((position) => nodes[position ?? -1] ?? [])
      .filter((node) => node.parallel)
      .slice(0, MOST_IN_RANGE);
  const earlier = named(leftIsFirst ? left : right);
  for (const node of named(leftIsFirst ? right : left)) {
    for (const { position, entry } of earlier)
      if (position < node.position && entry.place === node.entry.place) node.waitsFor.add(position);
  }
}

/** The list's order, except that a task comes after all that it waits for. An edge that closes a cycle is removed. */
function sorted(nodes: readonly Node[]): Set<Node> {
  const placed = new Set<Node>();
  const entered = new Set<Node>();
  for (const root of nodes) {
    // An explicit stack, since a chain may be longer than the call stack is deep.
    const stack = [{ node: root, rest: root.waitsFor.values() }];
    for (let top = stack.at(-1); top !== undefined; top = stack.at(-1)) {
      entered.add(top.node);
      const next = nodes[top.rest.next().value ?? -1];
      if (next === undefined) {
        placed.add(top.node);
        stack.pop();
      } else if (!entered.has(next)) {
        stack.push({ node: next, rest: next.waitsFor.values() });
      } else if (!placed.has(next)) {
        top.node.waitsFor.delete(next.position);
        top.node.notes.push(`Its dependency on "${oneLine(next.entry.title, 80)}" was left out: it closes a cycle.`);
      }
    }
  }
  return placed;
}

/**
 * Parallel neighbours under one heading form a group, as does any other task alone, and a group waits for the one
 * before. Closed tasks are passed over, since waiting for one of them would hold nothing back.
 */
function addLineOrder(nodes: Iterable<Node>): void {
  let before: Node[] = [];
  let group: Node[] = [];
  for (const node of nodes) {
    if (node.entry.order === "free" || node.entry.status !== "todo") continue;
    const [first] = group;
    const joins = node.parallel && first?.parallel === true && first.entry.place === node.entry.place;
    // After a large group the first task goes alone, or the edges would number the product of both sizes.
    if (!joins || before.length > MOST_SHARED) [before, group] = [group, []];
    group.push(node);
    for (const { position } of before) node.waitsFor.add(position);
  }
}
