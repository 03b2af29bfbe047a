import {
  type CodeAction,
  CodeActionKind,
  Command,
  type Diagnostic,
  type FormattingOptions,
  type Range,
  type TextEdit,
  type WorkspaceEdit,
} from "vscode-languageserver-protocol";
import { cutToLength } from "../../../base/budget.js";
import { BatonError, invalid } from "../../../base/errors.js";
import { listSome, showName } from "../../../base/wording.js";
import { type CodeProblem, diagnosticsOf, toProblem } from "../diagnostics/problems.js";
import type { CodeSession } from "../servers/session.js";
import { wordsIn } from "../sources/mentions.js";
import type { SourceFile } from "../sources/source.js";

const PROBLEMS_WITH_FIXES = 20;
const NAMES_WITH_REFACTORINGS = 12;
const TARGET_CHARACTERS = 80;
const REFACTORING_KINDS = [CodeActionKind.Refactor, "quickassist"];

/** A part of a file, as callers count. Both ends belong to it. */
export interface Selection {
  readonly line?: number | undefined;
  readonly column?: number | undefined;
  readonly endLine?: number | undefined;
  readonly endColumn?: number | undefined;
}

export interface OfferedRefactoring {
  readonly title: string;
  /** The code that it acts on. */
  readonly target: string;
  readonly action: CodeAction;
}

export interface Fix {
  readonly title: string;
  readonly problem: CodeProblem;
  readonly action: CodeAction;
}

/** The file's own indentation: tabs, or the commonest step between the depths of neighbouring lines. */
export function indentationOf(text: string): FormattingOptions {
  const indents = [...text.matchAll(/^[ \t]*(?=[^\s*])/gm)].map(([indent]) => indent);
  const startingWith = (character: string): number => indents.filter((indent) => indent.startsWith(character)).length;
  if (startingWith("\t") > startingWith(" ")) return { insertSpaces: false, tabSize: 4 };
  const steps = indents.map((indent, index) => indent.length - (indents[index - 1]?.length ?? 0));
  const uses = (size: number): number => steps.filter((step) => step === size).length;
  return { insertSpaces: true, tabSize: [4, 2, 3, 8].reduce((best, size) => (uses(size) > uses(best) ? size : best)) };
}

export async function formatEdits(session: CodeSession, source: SourceFile): Promise<WorkspaceEdit[]> {
  session.demand(
    "documentFormattingProvider",
    "format",
    "Run the project's formatter, by run_command or a format hook.",
  );
  session.open(source);
  const { uri, text } = source;
  const edits = await session.request<TextEdit[]>("textDocument/formatting", {
    textDocument: { uri },
    options: indentationOf(text),
  });
  return [{ changes: { [uri]: edits ?? [] } }];
}

export async function importEdits(session: CodeSession, source: SourceFile): Promise<WorkspaceEdit[]> {
  session.open(source);
  const own = session.dialect.organizeImports?.(source.uri);
  if (own !== undefined) return session.connection.editsOf(own.command, own.args, session.signal);
  const whole = { start: source.positionAt(0), end: source.positionAt(source.text.length) };
  const [action] = await actionsAt(session, source, whole, [CodeActionKind.SourceOrganizeImports], []);
  return action === undefined ? [] : editsOfAction(session, action);
}

/** The fixes for the problems of a file, or of one of its lines. */
export async function fixesIn(session: CodeSession, source: SourceFile, line: number | undefined): Promise<Fix[]> {
  await session.dialect.compile?.(false, session.signal);
  const isOnLine = ({ range }: Diagnostic): boolean =>
    line === undefined || (source.toCaller(range.start).line <= line && line <= source.toCaller(range.end).line);
  const diagnostics = (await diagnosticsOf(session, source)).filter(isOnLine);
  if (diagnostics.length > PROBLEMS_WITH_FIXES) {
    session.notes.add(
      `Only the ${PROBLEMS_WITH_FIXES} gravest of ${diagnostics.length} problems were looked at. Give a line for others.`,
    );
  }
  const fixes: Fix[] = [];
  for (const diagnostic of diagnostics
    .toSorted((a, b) => (a.severity ?? 1) - (b.severity ?? 1))
    .slice(0, PROBLEMS_WITH_FIXES)) {
    const problem = toProblem(session, source, diagnostic);
    for (const action of await actionsAt(session, source, diagnostic.range, [CodeActionKind.QuickFix], [diagnostic])) {
      fixes.push({ title: session.clean(action.title), problem, action });
    }
  }
  return fixes;
}

/**
 * The refactorings for a selection, or for the name at a column. For a whole line, also those for each name on it,
 * where the first to offer a title keeps it.
 */
export async function refactoringsIn(
  session: CodeSession,
  source: SourceFile,
  selection: Selection,
): Promise<OfferedRefactoring[]> {
  const { commands = [] } = session.connection.capabilities.executeCommandProvider ?? {};
  // A move needs a dialog, or has the server create a file by itself.
  const isPossible = ({ kind, command, edit }: CodeAction): boolean =>
    !kind?.startsWith("refactor.move") &&
    (edit !== undefined || command === undefined || commands.includes(command.command));
  const offers = new Map<string, OfferedRefactoring>();
  for (const { start, end, target } of spansOf(source, selection)) {
    const range = { start: source.positionAt(start), end: source.positionAt(end) };
    for (const action of (await actionsAt(session, source, range, REFACTORING_KINDS, [])).filter(isPossible)) {
      const title = session.clean(action.title);
      if (!offers.has(title)) offers.set(title, { title, target, action });
    }
  }
  return [...offers.values()];
}

function spansOf(
  source: SourceFile,
  { line, column, endLine, endColumn }: Selection,
): { start: number; end: number; target: string }[] {
  if (line === undefined) return [];
  const offsetOf = (at: number, characters: number): number => {
    const { start, end } = source.lineSpan(at);
    return start + Array.from(source.text.slice(start, end)).slice(0, characters).join("").length;
  };
  const [from, to] = [offsetOf(line, (column ?? 1) - 1), offsetOf(endLine ?? line, endColumn ?? Infinity)];
  if (to < from) throw invalid("The selection ends before it starts.", "Check endLine and endColumn.");
  const text = source.text.slice(from, to);
  const start = to - text.trimStart().length;
  const selected = {
    start,
    end: start + text.trim().length,
    target: cutToLength(text.trim().replaceAll(/\s+/g, " "), TARGET_CHARACTERS),
  };
  if (endLine !== undefined || endColumn !== undefined) return [selected];
  const whole = source.lineSpan(line);
  const names = [...wordsIn(source.text, whole.start, whole.end)].map(({ name, offset }) => ({
    start: offset,
    end: offset + name.length,
    target: name,
  }));
  return column === undefined
    ? [selected, ...names.slice(0, NAMES_WITH_REFACTORINGS)]
    : names.filter((name) => name.start <= from && from <= name.end);
}

export async function fixEdits(
  session: CodeSession,
  source: SourceFile,
  selection: Selection,
  title: string,
): Promise<WorkspaceEdit[]> {
  const fixes = await fixesIn(session, source, selection.line);
  const [fix, ...others] = fixes.filter((candidate) => candidate.title === title);
  if (fix === undefined) {
    const refactorings = await refactoringsIn(session, source, selection);
    const refactoring = refactorings.find((candidate) => candidate.title === title);
    if (refactoring !== undefined) return editsOfAction(session, refactoring.action);
    const titles = [...fixes, ...refactorings].map((other) => `"${other.title}"`);
    const offered = titles.length === 0 ? "It has none." : `It has: ${listSome(titles, 20)}.`;
    throw new BatonError(
      "NO_MATCH",
      `${showName(source.path)} has no such fix. ${offered}`,
      "Copy a title from list_fixes.",
    );
  }
  const lines = new Set([fix, ...others].map(({ problem }) => problem.line));
  if (lines.size === 1) return editsOfAction(session, fix.action);
  throw new BatonError(
    "AMBIGUOUS_MATCH",
    `That fix is offered on lines ${[...lines].join(", ")}.`,
    "Give one as line.",
  );
}

async function actionsAt(
  session: CodeSession,
  source: SourceFile,
  range: Range,
  kinds: readonly string[],
  diagnostics: Diagnostic[],
): Promise<CodeAction[]> {
  session.demand("codeActionProvider", "offer fixes", "Make the change with edit_files.");
  session.prepare(source);
  const params = { textDocument: { uri: source.uri }, range, context: { diagnostics, only: kinds } };
  const offers = await session.request<(Command | CodeAction)[]>("textDocument/codeAction", params);
  return (offers ?? [])
    .map((offer): CodeAction => (Command.is(offer) ? { title: offer.title, command: offer } : offer))
    .filter((action) => action.disabled === undefined && kinds.some((kind) => (action.kind ?? kind).startsWith(kind)));
}

async function editsOfAction(session: CodeSession, offered: CodeAction): Promise<WorkspaceEdit[]> {
  const isUnresolved = offered.edit === undefined && offered.data !== undefined;
  const { edit, command } =
    (isUnresolved && (await session.request<CodeAction>("codeAction/resolve", offered))) || offered;
  if (edit !== undefined) return [edit];
  if (command === undefined) return [];
  const { commands = [] } = session.connection.capabilities.executeCommandProvider ?? {};
  if (commands.includes(command.command))
    return session.connection.editsOf(command.command, command.arguments ?? [], session.signal);
  throw new BatonError("UNAVAILABLE", "That fix needs an editor's dialog.", "Choose another, or use edit_files.");
}
