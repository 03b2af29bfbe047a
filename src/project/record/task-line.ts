import { type BlockNode, bulletOf, type Markdown } from "../markdown/document.js";
import { escapeInline, unescapeInline } from "../markdown/escaping.js";

/** What a task's first line says. */
export interface TaskHead {
  readonly ticked: boolean;
  /** Absent until a write gives the task one. */
  readonly id: string | undefined;
  readonly title: string;
  readonly assignee: string | null;
  readonly completedBy: string | null;
}

/** The line in pieces that join to give it back, so that changing one keeps the spelling of the others. */
export interface TaskLine extends TaskHead {
  /** A number such as `1.2`, which is a second name for the task. */
  readonly outlineNumber: string | undefined;
  readonly pieces: Readonly<Record<"bullet" | "box" | "id" | "title" | "people" | "tail", string>>;
}

const BOX = /^\[\s?(x?)\s?\](?!\()\s*/i;
const ID =
  /^(\*\*|__|~~|)(?:task\s?#?t?|t)(\d{1,9})(?:[:.]\1(?!\d)|\1(?:\s?[:)]|\.(?=\s)|\s?[-–—](?!\d)|(?=\s|$))|:)\s*/i;
/** `Task 1.2:`, which becomes `Task 1.2 (T7):` when the task gets its id. */
const NUMBERED =
  /^(\*\*|__|)(?:task\s?|t)(\d{1,4}(?:\.\d{1,4}){1,5})(?:\s\(T(\d{1,9})\))?(?!\.?\w)[:.]?\1?(?:\s?[:–—-](?=\s))?\s*/i;
const NUMBERED_TITLE = /^\W{0,2}(?:task\s?|t)?(\d{1,4}(?:\.\d{1,4}){1,5})\b/i;
const ROLE = String.raw`\s?(?<!\\)\((?:assigned\sto|completed\sby)\b(?:[^()]|\([^()]{0,80}\)){0,200}\)`;
/** They end the line, or an assignee has a remark after it. */
const PEOPLE = new RegExp(String.raw`(?:${ROLE}){1,2}(?=\s*$)|(?=\s?\(assigned)${ROLE}`, "i");

export function parseTaskLine(line: string): TaskLine | undefined {
  const bullet = bulletOf(line);
  const box = BOX.exec(line.slice(bullet.length));
  if (bullet === "" || box === null) return undefined;
  const text = line.slice(bullet.length + box[0].length);
  const numbered = NUMBERED.exec(text);
  const id = numbered ?? ID.exec(text);
  const number = id?.[numbered ? 3 : 2];
  const rest = text.slice(id?.[0].length ?? 0);

  const people = PEOPLE.exec(rest);
  const title = rest.slice(0, people?.index);
  const tail = rest.slice(title.length + (people?.[0].length ?? 0));
  const roles = (people?.[0].trim().slice(1, -1) ?? "").split(/(?:[,;]\s|\)\s?\()(?=completed\sby|assigned\sto)/i);
  const named = (role: RegExp): string | null =>
    roles
      .find((phrase) => role.test(phrase))
      ?.replace(role, "")
      .trim() || null;
  // In `**Task 2: Parse**` the emphasis closes after the title.
  const leftOpen = id?.[1] && id[0].split(id[1]).length === 2 && title.trimEnd().endsWith(id[1]);
  return {
    ticked: box[1] !== "",
    id: number === undefined ? undefined : `T${Number(number)}`,
    outlineNumber: numbered?.[2] ?? NUMBERED_TITLE.exec(title)?.[1],
    title: unescapeInline(((leftOpen ? title.trimEnd().slice(0, -2) : title) + tail).trim()),
    assignee: named(/^assigned\sto:?/i),
    completedBy: named(/^completed\sby:?/i),
    pieces: { bullet, box: box[0], id: id?.[0] ?? "", title, people: people?.[0] ?? "", tail },
  };
}

export function countCheckboxes(doc: Markdown, blocks: readonly BlockNode[]): number {
  return blocks
    .filter(({ kind }) => kind === "item")
    .map(({ start, children }) => (parseTaskLine(doc.lines[start] ?? "") ? 1 : 0) + countCheckboxes(doc, children))
    .reduce((sum, amount) => sum + amount, 0);
}

function describePeople({ assignee, completedBy }: TaskHead): string {
  if (assignee === null) return completedBy === null ? "" : ` (Completed by ${completedBy})`;
  return ` (Assigned to ${assignee}${completedBy === null ? "" : `, completed by ${completedBy}`})`;
}

/** @param old The line to keep the unchanged pieces of, or the bullet for a new one. */
export function writeTaskLine(head: TaskHead & { readonly id: string }, old: TaskLine | string): string {
  const box = head.ticked ? "[x] " : "[ ] ";
  const named = `Task ${head.id.slice(1)}: `;
  if (typeof old === "string") return old + box + named + escapeInline(head.title) + describePeople(head);
  const { pieces } = old;
  const samePeople = head.assignee === old.assignee && head.completedBy === old.completedBy;
  const start = pieces.bullet + (head.ticked === old.ticked && pieces.box.endsWith(" ") ? pieces.box : box);
  const outline = NUMBERED.exec(pieces.id)?.[2];
  const renamed = outline === undefined ? named : `Task ${outline} (${head.id}): `;
  if (head.title !== old.title) return start + renamed + escapeInline(head.title) + describePeople(head);
  const end = samePeople ? pieces.people + pieces.tail : pieces.tail.trimEnd() + describePeople(head);
  const withId = outline === undefined ? named : pieces.id.replace(outline, `${outline} (${head.id})`);
  return start + (old.id === undefined ? withId : pieces.id) + pieces.title + end;
}
