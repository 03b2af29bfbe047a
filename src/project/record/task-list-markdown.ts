// The outermost checkbox, or a heading such as `Task 1: Name`, is a task. The checkboxes within it, and a `2.1` that
// follows `2.`, are its steps and stay in its details, since they are seldom work that could land alone. But what holds
// a task with a name of its own, such as `T004`, is only a group.

import { pace } from "../../base/pace.js";
import { count } from "../../base/wording.js";
import {
  type BlockNode,
  bulletOf,
  dedent,
  indentWithin,
  isComment,
  linesOf,
  type Markdown,
} from "../markdown/document.js";
import { parseMarkdown } from "../markdown/parse.js";
import { oneLine } from "../wording.js";
import { type ListEntry, idKey, NUMBER, TASK_WORD } from "./task-list-order.js";

/** What the first line of an item or a heading says. */
interface Head {
  /** What stands in the checkbox. */
  readonly box: string | undefined;
  readonly id: string;
  /** The id is more than a number: `T004` or `Task 4`. */
  readonly named: boolean;
  readonly struck: boolean;
  readonly label: string;
  readonly text: string;
}

/** A checkbox or a heading that may be a task. Its body runs from `bodyStart` to `end`. */
interface PossibleTask extends Head {
  readonly block: BlockNode;
  /** The headings and parents above it, outermost first. */
  readonly path: readonly string[];
  /** The line of the heading of level 1 or 2 above it. */
  readonly section: number;
  readonly bodyStart: number;
  end: number;
  readonly steps: PossibleTask[];
}

const BOX = /^\[\s?([x~/>!?✓✔✅-]?)\s?\](?![(:])(\\?\*(?=\s))?\s*/iu;
const EMPHASIS = /^(\*{1,3}|~~)(?=[^\s*])(.+?)\1(?=[\s:.,]|$)|^(__?)(.+)\3$/;
const ID = new RegExp(
  String.raw`^\[?(?:(${TASK_WORD}|step )(${NUMBER}|(?<= )[a-z](?=\s?[:–—]))|(?=\d+\\?[.)])(${NUMBER}))\]?` +
    String.raw`(?:\s?[:：]|\\?[.)](?!\d)|\s?[–—]\s?(?!T?\d)|\s-\s|(?=\s|$))\s*`,
  "i",
);
const MARKER = /^(?:\[[\w ,+/-]{1,20}\](?![([])|✅)[:\s]*/u;
const DEPENDENCY_REMARK = /\s?\((?:depends on|depends:|blocked by)[^()]{1,300}\)|\s\[P\](?!\S)/gi;
const STARTS_WITH_LABEL = /^\s*[*_]{0,2}[\p{L} ]{1,30}[*_]{0,2}:/u;
const DONE_FIELD = /^\W{0,8}status\W{1,10}(?:done|completed?)\b/im;
/** Headings that put unnumbered tasks in order. The second is that of a BMAD story. */
const ORDERED = /^\W*(?:phase|step|stage|milestone) \d|^tasks \/ subtasks/i;
const CRITERIA = /\b(?:criteria|definition of done)\b/i;

function readHead(line: string): Head {
  const head = { box: undefined as string | undefined, id: "", named: false, struck: false };
  const labels: string[] = [];
  let text = line.trim();
  // They come in any order, and within each other's emphasis.
  for (let round = 0; round < 10; round++) {
    const box = head.box === undefined ? BOX.exec(text) : null;
    const id = head.id === "" ? ID.exec(text) : null;
    const marker = head.id !== "" || text.startsWith("[P]") ? MARKER.exec(text) : null;
    const lead = box ?? id ?? marker;
    if (box) head.box = box[1]?.toLowerCase();
    else if (id) Object.assign(head, { id: idKey(id[2] ?? id[3] ?? ""), named: /^t/i.test(id[1] ?? "") });
    if (lead) labels.push(box ? (box[2] ? "(optional)" : "") : lead[0].replace(/[\s:：\\.–—-]{1,9}$/, ""));
    const rest = lead ? text.slice(lead[0].length) : text.replace(EMPHASIS, "$2$4");
    if (rest === text) break;
    head.struck ||= text.startsWith("~~");
    text = rest;
  }
  return { ...head, label: labels.filter(Boolean).join(" "), text };
}

/** @param everyItem Whether an item needs no checkbox. */
async function candidatesIn(
  doc: Markdown,
  everyItem: boolean,
): Promise<{ candidates: PossibleTask[]; remarks: string[] }> {
  const candidates: PossibleTask[] = [];
  const remarks: string[][] = [];
  const headings: { depth: number; title: string; task: PossibleTask | undefined }[] = [];
  let section = 0;
  /** A numbered checkbox also owns the text that follows it without being indented. */
  let open: PossibleTask | undefined;

  const add = (head: Head, block: BlockNode, path: readonly string[], bodyStart: number): PossibleTask => {
    const candidate = { ...head, block, path, section, bodyStart, end: block.end, steps: [] };
    candidates.push(candidate);
    return candidate;
  };
  const visit = async (item: BlockNode, path: readonly string[]): Promise<PossibleTask | undefined> => {
    await pace();
    const [first] = item.children;
    const [line = "", ...below] = linesOf(doc, {
      start: item.start,
      end: first?.kind === "paragraph" ? first.end : item.start + 1,
    });
    const label = below.findIndex((one) => STARTS_WITH_LABEL.test(one));
    const wrapped = label === -1 ? below : below.slice(0, label);
    const head = readHead([line.slice(bulletOf(line).length), ...wrapped].map((one) => one.trim()).join(" "));
    const isTask = (everyItem || head.box !== undefined) && (head.text !== "" || head.id !== "");
    const found = isTask ? add(head, item, path, item.start + 1 + wrapped.length) : undefined;
    const inner = [...path.slice(0, 9), oneLine(head.text, 100)];
    for (const child of item.children) if (child.kind === "item") await visit(child, inner);
    return found;
  };

  for (const block of doc.blocks) {
    if (block.kind === "heading") while ((headings.at(-1)?.depth ?? 0) >= block.depth) headings.pop();
    const path = headings.map(({ title }) => title);
    if (block.kind === "heading") {
      if (block.depth <= 2) section = block.start;
      const head = readHead(block.title);
      const task = head.named || head.box !== undefined ? add(head, block, path, block.end) : undefined;
      headings.push({ depth: block.depth, title: oneLine(block.title.replace(EMPHASIS, "$2$4"), 100), task });
    }
    const task = block.kind === "item" ? await visit(block, path) : undefined;
    if (task || block.kind === "heading" || block.kind === "rule") open = task?.id ? task : undefined;
    if (block.kind === "rule" || isComment(doc, block)) continue;
    for (const owner of [open, ...headings.map((heading) => heading.task)]) if (owner) owner.end = block.end;
    if (!task && block.kind !== "fence" && path.some((title) => /dependenc/i.test(title)))
      remarks.push(linesOf(doc, block));
  }
  return { candidates, remarks: remarks.flat() };
}

const isPartOf = (step: PossibleTask, task: PossibleTask): boolean =>
  task.id !== "" && `${step.id}.`.startsWith(`${task.id}.`);

/** Gives each task its steps, and leaves out the groups. */
function outermost(candidates: readonly PossibleTask[]): PossibleTask[] {
  const tasks: PossibleTask[] = [];
  for (const [index, one] of candidates.entries()) {
    const [task, next] = [tasks.at(-1), candidates[index + 1]];
    const follows =
      task !== undefined && one.id !== task.id && isPartOf(one, task) && one.path.at(-1) === task.path.at(-1);
    if (task !== undefined && (one.block.start < task.end || follows)) {
      task.steps.push(one);
      task.end = Math.max(task.end, one.end);
    } else {
      const holdsTask = next?.named === true && next.block.start < one.end && !isPartOf(next, one);
      if (!holdsTask || (one.named && one.block.kind === "item")) tasks.push(one);
    }
  }
  return tasks;
}

/** The tasks of a Markdown list, and the lines of its section on dependencies. */
export async function markdownEntries(text: string): Promise<{ entries: ListEntry[]; remarks: string[] }> {
  const doc = await parseMarkdown(text.replace(/^---\r?\n\w+:.{0,2000}?\n---\r?\n/s, ""));
  const marked = await candidatesIn(doc, false);
  // A file that calls itself a TODO list may do without checkboxes.
  const isBare = marked.candidates.length === 0 && /\bto[ -]?dos?(?: list)?\W{0,4}$/i.test(doc.blocks[0]?.title ?? "");
  const { candidates, remarks } = isBare ? await candidatesIn(doc, true) : marked;
  const found = outermost(candidates);
  const withId = found.filter(({ id }) => id !== "");
  const numbered =
    withId.length > 1 || withId.some((task) => task.named || task.steps.some((step) => isPartOf(step, task)));

  // Beside real tasks, unnumbered criteria and a numbered plan's checklists describe the work, and are not work.
  const sections = new Set(withId.map(({ section }) => section));
  const isChecklist = ({ id, path, section }: PossibleTask): boolean =>
    id === "" &&
    (CRITERIA.test(path.at(-1) ?? "") ||
      (numbered && !sections.has(section) && !path.some((title) => ORDERED.test(title))));
  const checks = new Set(found.every(isChecklist) ? [] : found.filter(isChecklist));

  // An overview may repeat, as checkboxes, the tasks that have headings.
  const headed = new Map(withId.filter(({ block }) => block.kind === "heading").map((task) => [task.id, task]));
  const isOverview = (task: PossibleTask): boolean => task.named && task.block.kind === "item" && headed.has(task.id);
  const overview = new Map(found.filter(isOverview).map((task) => [task.id, task]));

  const entries: ListEntry[] = [];
  for (const task of found.filter((one) => !checks.has(one) && !isOverview(one))) {
    await pace();
    entries.push(toEntry(doc, task, numbered, task.named ? overview.get(task.id) : undefined));
  }
  const [[check], [first]] = [checks, entries];
  if (check && first) {
    const note = `Left out ${count(checks.size, "checklist item")} with no number, such as "${oneLine(check.text, 80)}".`;
    entries[0] = { ...first, notes: [...first.notes, note] };
  }
  return { entries, remarks };
}

function toEntry(doc: Markdown, task: PossibleTask, numbered: boolean, overview: PossibleTask | undefined): ListEntry {
  const { block, steps, path } = task;
  const line = doc.lines[block.start] ?? "";
  const indent = indentWithin(line);
  const within = linesOf(doc, { start: task.bodyStart, end: block.end }).map((one) => dedent(one, indent));
  const lines = [...within, ...linesOf(doc, { start: block.end, end: task.end })];
  const repeated = overview ? linesOf(doc, overview.block) : [];
  const body = [...lines, "", ...repeated].join("\n").trim();

  // A lone number, as in "2.0 release", belongs to the title.
  const keepsNumber = task.id !== "" && !numbered;
  const text = (keepsNumber ? `${task.label} ${task.text}` : task.text).replace(/:$/, "");
  const title = text.replaceAll(DEPENDENCY_REMARK, "").trim() || task.label || text;

  const isTicked = ({ box }: Head): boolean => /[x✓✔✅]/u.test(box ?? "");
  const boxes = steps.filter((step) => step.box !== undefined && !step.label.includes("(optional)"));
  const saysDone =
    `${task.label} ${text}`.includes("✅") || DONE_FIELD.test(body) || (boxes.length > 0 && boxes.every(isTicked));
  const done = isTicked(task) || (overview !== undefined && isTicked(overview)) || (task.box === undefined && saysDone);
  // Kiro's numbered plans mark a started task so, and people's lists a cancelled one.
  const isDashed = task.box === "-" || task.box === "~";
  const status = task.struck || (isDashed && !numbered) ? "dropped" : done ? "done" : "todo";

  const notes: string[] = [];
  const openSteps = boxes.filter((step) => step.box === "" && !step.struck).length;
  if (isDashed && !task.struck)
    notes.push(`Its box [${task.box}] was read as ${numbered ? "still to do" : "dropped"}.`);
  if (status === "done" && openSteps > 0) notes.push(`It is marked done, but has ${count(openSteps, "open step")}.`);

  const inOrder = numbered || /^\s*\d/.test(line) || path.some((heading) => ORDERED.test(heading));
  return {
    id: numbered ? task.id : "",
    label: keepsNumber ? "" : task.label,
    place: path.join(" > "),
    title,
    ...(title !== text && { fullText: text }),
    body,
    status,
    order: inOrder ? (`${task.label} ${text}`.includes("[P]") ? "parallel" : "serial") : "free",
    statements: [text, ...statementsIn(lines)],
    notes,
  };
}

/** The lines outside fences. A label with nothing after it takes the bullets below it. */
function statementsIn(lines: readonly string[]): string[] {
  let fenced = false;
  const prose = lines.filter((line) => (/^\s*(?:```|~~~)/.test(line) ? ((fenced = !fenced), false) : !fenced));
  return prose.map((line, index) => {
    if (!/:[*_\s]{0,4}$/.test(line)) return line;
    const below = prose.slice(index + 1, index + 21);
    const end = below.findIndex((one) => bulletOf(one).length <= bulletOf(line).length);
    return (
      line +
      below
        .slice(0, end === -1 ? undefined : end)
        .map((one) => one.slice(bulletOf(one).length))
        .join(", ")
    );
  });
}
