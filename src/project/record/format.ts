import { BatonError } from "../../base/errors.js";
import { type Markdown, parseMarkdown } from "../markdown/document.js";
import type { RecordProblem } from "../views.js";

/** Reports a line, counted from 0, that cannot be parsed. A blocking problem stops the tools from writing the file. */
export type ReportProblem = (line: number, message: string, blocking?: boolean) => void;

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

const MERGE_MARKER = /^(?:<{7}|>{7}|\|{7})(?: |$)/;
const CONFLICT_ADVICE =
  "This is the marker of a merge conflict. Resolve it, or abort the merge: an agent's git_branch joins both records.";

export async function parseRecordFile<Content>(
  format: RecordFormat<Content>,
  given: string,
): Promise<ParsedFile<Content>> {
  const text = given.trim() === "" ? format.template : given;
  const doc = await parseMarkdown(text);
  const problems: RecordProblem[] = [];
  const report: ReportProblem = (line, message, blocking = false) =>
    problems.push({ file: format.file, line: line + 1, message, blocking });

  for (const { kind, start, end } of doc.blocks) {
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
