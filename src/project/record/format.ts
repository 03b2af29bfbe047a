import { BatonError } from "../../base/errors.js";
import type { BlockNode, Markdown } from "../markdown/document.js";
import { parseMarkdown } from "../markdown/parse.js";
import type { RecordProblem } from "../views.js";

/** Reports a line, counted from 0, that cannot be parsed. A blocking problem stops the tools from writing the file. */
export type ReportProblem = (line: number, message: string, blocking?: boolean) => undefined;

/** How to read one of the four Markdown files that make up a project's record. */
export interface RecordFormat<Content> {
  readonly file: string;
  /** What a missing or empty file is taken to hold. */
  readonly template: string;
  read(doc: Markdown, report: ReportProblem): Content;
}

export interface ParsedFile<Content> {
  readonly format: RecordFormat<Content>;
  /** The template, where the file is missing or empty. */
  readonly text: string;
  readonly doc: Markdown;
  readonly content: Content;
  readonly problems: readonly RecordProblem[];
}

const MERGE_MARKS = ["<<<<<<<", ">>>>>>>", "|||||||"];
const MERGE_MARKER = /^(?:<{7}|>{7}|\|{7})(?: |$)/;
const CONFLICT_ADVICE =
  "This is the marker of a merge conflict. Resolve it, or abort the merge: an agent's git_branch joins both records.";

/** @param earlier Another version of the file, whose unchanged parts need no parsing. */
export async function parseRecordFile<Content>(
  format: RecordFormat<Content>,
  given: string,
  earlier?: Markdown,
): Promise<ParsedFile<Content>> {
  const text = given.trim() === "" ? format.template : given;
  const doc = await parseMarkdown(text, earlier);
  const problems: RecordProblem[] = [];
  const report: ReportProblem = (line, message, blocking = false) =>
    void problems.push({ file: format.file, line: line + 1, message, blocking });

  for (const { kind, start, end } of MERGE_MARKS.some((mark) => text.includes(mark)) ? doc.blocks : []) {
    for (let line = start; line < end && kind !== "fence"; line++) {
      if (MERGE_MARKER.test(doc.lines[line] ?? "")) report(line, CONFLICT_ADVICE, true);
    }
  }
  if (doc.unclosed !== undefined) {
    report(doc.unclosed.start, "This code fence or HTML is never closed, so it hides all that follows.", true);
  }
  const content = format.read(doc, report);
  return { format, text, doc, content, problems: problems.toSorted((a, b) => a.line - b.line) };
}

/** Reads a block once, however many versions of its file keep it, and reports its problems for each. */
export function oncePerBlock<Value, More extends unknown[]>(
  read: (doc: Markdown, block: BlockNode, report: ReportProblem, ...more: More) => Value,
): typeof read {
  const known = new WeakMap<BlockNode, { value: Value; problems: Parameters<ReportProblem>[] }>();
  return (doc, block, report, ...more) => {
    let found = known.get(block);
    if (found === undefined) {
      const problems: Parameters<ReportProblem>[] = [];
      found = { value: read(doc, block, (...problem) => void problems.push(problem), ...more), problems };
      known.set(block, found);
    }
    for (const problem of found.problems) report(...problem);
    return found.value;
  };
}

export function describeProblem({ file, line, message }: RecordProblem): string {
  return `${file} line ${line}: ${message}`;
}

export function demandWritable({ format, problems }: ParsedFile<unknown>): void {
  const blocking = problems.filter((problem) => problem.blocking).slice(0, 5);
  if (blocking.length === 0) return;
  throw new BatonError(
    "CONFLICT",
    `${format.file} must be mended before the handoff tools can write it. ${blocking.map(describeProblem).join(" ")}`,
    "Mend it with the file tools, such as read_file and str_replace, then call again.",
    { details: { problems: blocking } },
  );
}
