import { BatonError } from "../../base/errors.js";
import { type Page, parsePage } from "../markdown/page.js";
import type { Problem } from "../views.js";
import type { Format, Report } from "./format.js";

/** One of the four files, understood. */
export interface Artifact<Content> {
  readonly format: Format<Content>;
  /** The template, where the file is missing or empty. */
  readonly text: string;
  readonly page: Page;
  readonly content: Content;
  readonly problems: readonly Problem[];
}

const MERGE_MARKER = /^(?:<{7}|>{7}|\|{7})(?: |$)/;

export async function parseArtifact<Content>(format: Format<Content>, given: string): Promise<Artifact<Content>> {
  const text = given.trim() === "" ? format.template : given;
  const page = await parsePage(text);
  const problems: Problem[] = [];
  const report: Report = (line, message, blocking = false) =>
    problems.push({ file: format.file, line: line + 1, message, blocking });

  for (const { kind, start, end } of page.blocks) {
    for (let line = start; line < end && kind !== "fence"; line++) {
      if (MERGE_MARKER.test(page.lines[line] ?? "")) report(line, "This is the marker of a merge conflict.", true);
    }
  }
  if (page.unclosed !== undefined) {
    report(page.unclosed.start, "This code fence or HTML is never closed, so it hides all that follows.", true);
  }
  const content = format.read(page, report);
  return { format, text, page, content, problems: problems.toSorted((a, b) => a.line - b.line) };
}

export function describeProblem({ file, line, message }: Problem): string {
  return `${file} line ${line}: ${message}`;
}

export function demandWritable({ format, problems }: Artifact<unknown>): void {
  const blocking = problems.filter((problem) => problem.blocking).slice(0, 5);
  if (blocking.length === 0) return;
  throw new BatonError(
    "CONFLICT",
    `${format.file} must be mended before the handoff tools can write it. ${blocking.map(describeProblem).join(" ")}`,
    "Mend it with the file tools, such as read_file and str_replace, then call again.",
    { details: { problems: blocking } },
  );
}
