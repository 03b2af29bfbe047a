export interface DiffLine {
  readonly kind: "added" | "removed" | "same" | "gap" | "remark";
  readonly text: string;
  readonly oldNumber?: number;
  readonly newNumber?: number;
}

/** One file's diff. With no lines, it is a sentence about what has no diff, such as a move. */
export interface DiffPart {
  readonly heading: string;
  readonly fate?: "created" | "deleted";
  readonly lines: DiffLine[];
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const NOTHING = "/dev/null";

function partFor(oldName: string, newName: string): DiffPart {
  const fate = oldName === NOTHING ? "created" : newName === NOTHING ? "deleted" : undefined;
  return { heading: (fate === "deleted" ? oldName : newName).replace(/^("?)[ab]\//, "$1"), fate, lines: [] };
}

/** Reads the diff of a change, which may end anywhere. Lines are counted off, so content never passes for a heading. */
export function parseDiff(diff: string): DiffPart[] {
  const parts: DiffPart[] = [];
  const at = { old: 0, oldEnd: 0, new: 0, newEnd: 0 };
  let oldName: string | undefined;
  for (const line of diff.split(/\r?\n/)) {
    const lines = parts.at(-1)?.lines;
    const text = line.slice(1);
    const [hasOld, hasNew] = [at.old < at.oldEnd, at.new < at.newEnd];
    const hunk = HUNK.exec(line);
    if (line.startsWith("-") && hasOld) lines?.push({ kind: "removed", text, oldNumber: at.old++ });
    else if (line.startsWith("+") && hasNew) lines?.push({ kind: "added", text, newNumber: at.new++ });
    else if (line.startsWith(" ") && hasOld)
      lines?.push({ kind: "same", text, oldNumber: at.old++, newNumber: at.new++ });
    else if (line.startsWith("\\ ")) lines?.push({ kind: "remark", text: text.trim() });
    else if (hunk) {
      const [, old, oldCount = 1, fresh, newCount = 1] = hunk;
      [at.old, at.new] = [Number(old), Number(fresh)];
      [at.oldEnd, at.newEnd] = [at.old + Number(oldCount), at.new + Number(newCount)];
      if (lines?.length) lines.push({ kind: "gap", text: "" });
    } else if (line.startsWith("--- ")) oldName = line.slice(4);
    else if (line.startsWith("+++ ") && oldName !== undefined) parts.push(partFor(oldName, line.slice(4)));
    else if (line !== "") {
      parts.push({ heading: line, lines: [] });
      at.oldEnd = at.newEnd = 0;
    }
  }
  return parts;
}
