import { escapeInline, unescapeInline } from "../markdown/escaping.js";
import { bulletOf } from "../markdown/page.js";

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
  readonly pieces: Readonly<Record<"bullet" | "box" | "id" | "title" | "people", string>>;
}

const BOX = /^\[ ?(x?) ?\](?!\()[ \t]*/i;
const ID = /^(\*\*|__|)(?:task\s?#?t?|t)(\d{1,9})(?:[:.]\1(?!\d)|\1(?:\s?[:)]|\.(?=\s)|\s?[-–—](?!\d)|(?=\s|$))|:)\s*/i;
const PEOPLE = /\s?(?<!\\)\(((?:assigned to|completed by)\b(?:[^()]|\([^()]*\))*)\)\s*$/i;
const LONGEST_PEOPLE = 300;

export function parseTaskLine(line: string): TaskLine | undefined {
  const bullet = bulletOf(line);
  const box = BOX.exec(line.slice(bullet.length));
  if (bullet === "" || box === null) return undefined;
  const text = line.slice(bullet.length + box[0].length);
  const id = ID.exec(text);
  const rest = text.slice(id?.[0].length ?? 0);

  let title = rest;
  const roles: string[] = [];
  for (let found; roles.length < 2 && (found = PEOPLE.exec(title.slice(-LONGEST_PEOPLE))) !== null;) {
    roles.push(...(found[1] ?? "").split(/[,;] (?=completed by|assigned to)/i));
    title = title.slice(0, -found[0].length);
  }
  const named = (role: RegExp): string | null =>
    roles
      .find((phrase) => role.test(phrase))
      ?.replace(role, "")
      .trim() || null;
  // In `**Task 2: Parse**` the emphasis closes after the title.
  const leftOpen = id?.[1] && id[0].split(id[1]).length === 2 && title.trimEnd().endsWith(id[1]);
  return {
    ticked: box[1] !== "",
    id: id ? `T${Number(id[2])}` : undefined,
    title: unescapeInline(leftOpen ? title.trim().slice(0, -2) : title.trim()),
    assignee: named(/^assigned to:?/i),
    completedBy: named(/^completed by:?/i),
    pieces: { bullet, box: box[0], id: id?.[0] ?? "", title, people: rest.slice(title.length) },
  };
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
  return [
    pieces.bullet,
    head.ticked === old.ticked && pieces.box.endsWith(" ") ? pieces.box : box,
    head.title === old.title ? (pieces.id || named) + pieces.title : named + escapeInline(head.title),
    samePeople ? pieces.people : describePeople(head),
  ].join("");
}
