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
const GIT_HEADER = /^diff --git .* "?b\/(.*?)"?$/;
const GIT_BOOKKEEPING = /^(index|(dis)?similarity index|(new|deleted) file mode) /;
const GIT_REMARK = /^((old|new) mode|(rename|copy) (from|to)|Binary files) /;

function partFor(oldName: string, newName: string, lines: DiffLine[]): DiffPart {
  const fate = oldName === NOTHING ? "created" : newName === NOTHING ? "deleted" : undefined;
  const name = fate === "deleted" ? oldName : newName;
  return { heading: name.replace(/^("?)[ab]\//, "$1").replace(/\t$/, ""), fate, lines };
}

/** Counts down a hunk's lines, so that a line of content is never taken for a header. */
class Hunk {
  private old: number;
  private fresh: number;
  private readonly oldEnd: number;
  private readonly freshEnd: number;

  constructor([, old, oldCount = "1", fresh, freshCount = "1"]: RegExpExecArray) {
    this.old = Number(old);
    this.fresh = Number(fresh);
    this.oldEnd = this.old + Number(oldCount);
    this.freshEnd = this.fresh + Number(freshCount);
  }

  /** Undefined for a line that is not the hunk's. */
  read(line: string): DiffLine | undefined {
    const [sign, text] = [line[0], line.slice(1)];
    if (sign === "\\") return { kind: "remark", text: text.trim() };
    if (sign === "+" && this.fresh < this.freshEnd) return { kind: "added", text, newNumber: this.fresh++ };
    if (this.old >= this.oldEnd) return undefined;
    if (sign === "-") return { kind: "removed", text, oldNumber: this.old++ };
    return sign === " " ? { kind: "same", text, oldNumber: this.old++, newNumber: this.fresh++ } : undefined;
  }
}

const withoutReturn = (text: string): string => text.replace(/\r$/, "");

/** Keeps a carriage return only where it is all that tells a removed line from an added one. */
function withTellingReturns(lines: readonly DiffLine[]): DiffLine[] {
  const textsOf = (wanted: DiffLine["kind"]): Set<string> =>
    new Set(lines.flatMap(({ kind, text }) => (kind === wanted ? [text] : [])));
  const opposite: Partial<Record<DiffLine["kind"], Set<string>>> = {
    added: textsOf("removed"),
    removed: textsOf("added"),
  };
  return lines.map((line) => {
    const text = withoutReturn(line.text);
    return opposite[line.kind]?.has(text) ? line : { ...line, text };
  });
}

/** Reads the journal's diffs and git's. The text may end anywhere. */
export function parseDiff(diff: string): DiffPart[] {
  const parts: DiffPart[] = [];
  let hunk: Hunk | undefined;
  let oldName: string | undefined;
  let inGitHeader = false;
  for (const whole of diff.split("\n")) {
    const line = withoutReturn(whole);
    const lines = parts.at(-1)?.lines ?? [];
    const content = hunk?.read(whole);
    if (content !== undefined) {
      lines.push(content);
      continue;
    }
    const range = HUNK.exec(line);
    hunk = range ? new Hunk(range) : undefined;
    if (hunk) {
      if (lines.length > 0) lines.push({ kind: "gap", text: "" });
    } else if (line.startsWith("--- ")) {
      oldName = line.slice(4);
    } else if (line.startsWith("+++ ") && oldName !== undefined) {
      parts.push(partFor(oldName, line.slice(4), (inGitHeader && parts.pop()?.lines) || []));
      inGitHeader = false;
    } else if (inGitHeader && GIT_REMARK.test(line)) {
      lines.push({ kind: "remark", text: line });
    } else if (line !== "" && !(inGitHeader && GIT_BOOKKEEPING.test(line))) {
      const name = GIT_HEADER.exec(line)?.[1];
      parts.push({ heading: name ?? line, lines: [] });
      inGitHeader = name !== undefined;
    }
  }
  return parts.map((part) => ({ ...part, lines: withTellingReturns(part.lines) }));
}
