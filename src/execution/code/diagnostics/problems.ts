import { join } from "node:path";
import {
  type Diagnostic,
  DiagnosticSeverity,
  DiagnosticTag,
  type FullDocumentDiagnosticReport,
} from "vscode-languageserver-protocol";
import { BatonError } from "../../../base/errors.js";
import { endsWithin, unlessAborted } from "../../../base/waiting.js";
import { count, listSome, showName } from "../../../base/wording.js";
import { KEPT_OPEN } from "../servers/instance.js";
import type { CodeRequest } from "../servers/server.js";
import { gather } from "../servers/servers.js";
import { type CodeSession, textOf } from "../servers/session.js";
import { byPosition, type CodePosition, type SourceFile } from "../sources/source.js";

export const SEVERITIES = ["error", "warning", "info", "hint"] as const;
export type Severity = (typeof SEVERITIES)[number];

const MESSAGE_CHARACTERS = 1_000;
const PUBLICATION_MS = 10_000;

export interface CodeProblem extends CodePosition {
  readonly severity: Severity;
  readonly message: string;
  readonly code?: string;
  /** The code that it points at has no effect. */
  readonly unused?: true;
}

export interface Diagnosis {
  readonly problems: CodeProblem[];
  readonly checked: number;
  /** Files that were asked about and that could not be checked. */
  readonly unchecked: number;
}

export const isError = ({ severity = DiagnosticSeverity.Error }: Diagnostic): boolean =>
  severity === DiagnosticSeverity.Error;

export function toProblem(session: CodeSession, source: SourceFile, diagnostic: Diagnostic): CodeProblem {
  const { range, severity = DiagnosticSeverity.Error, code, tags } = diagnostic;
  return {
    ...source.toCaller(range.start),
    severity: SEVERITIES[severity - 1] ?? "error",
    message: session.clean(textOf(diagnostic), MESSAGE_CHARACTERS, source),
    code: code?.toString(),
    unused: tags?.includes(DiagnosticTag.Unnecessary) || undefined,
  };
}

export function showProblem({ path, line, column, severity, message }: CodeProblem): string {
  return `${showName(path)}:${line}:${column} ${severity}: ${message.replaceAll(/\s*\n\s*/g, " ")}`;
}

/** What the server finds in one file. Where the server compiles, call `compile` first. */
export async function diagnosticsOf(session: CodeSession, source: SourceFile): Promise<Diagnostic[]> {
  const { connection, dialect, signal } = session;
  const { uri } = source;
  if (dialect.compile !== undefined) return connection.published.get(uri) ?? [];
  if (dialect.diagnose !== undefined || session.can("diagnosticProvider")) {
    session.open(source);
    if (dialect.diagnose !== undefined) return dialect.diagnose(uri, signal);
    const report = await session.request<FullDocumentDiagnosticReport>("textDocument/diagnostic", {
      textDocument: { uri },
    });
    return report?.items ?? [];
  }
  // This server only pushes diagnostics, when a file is opened. Closing the file may push an empty list first, and a
  // round trip in between keeps that list from being taken for the answer.
  connection.documents.close(uri);
  await connection.request("baton/roundTrip", {}, signal).catch(() => {});
  const publication = connection.nextPublication(uri);
  session.open(source);
  if (await unlessAborted(endsWithin(publication, PUBLICATION_MS), signal)) {
    return publication.then(() => connection.published.get(uri) ?? []);
  }
  const message = `The ${session.language.name} language server said nothing of ${showName(source.path)}.`;
  throw new BatonError("UNAVAILABLE", message, "It may still be indexing. Call again.", { retryable: true });
}

/** @param everything Compile everything again, and not just what changed. */
async function check(session: CodeSession, paths: readonly string[], everything = false): Promise<Diagnosis> {
  const { dialect, connection, parts, notes } = session;
  await dialect.compile?.(everything, session.signal);
  const isReached = (path: string): boolean =>
    session.language.isBuildFile(path) || dialect.compiles?.(join(parts.workspace.root, path)) !== false;
  const outside = paths.filter((path) => !isReached(path));
  if (outside.length > 0)
    notes.add(`Not checked, being in no source folder of the build: ${listSome(outside.map(showName))}.`);

  const reached = paths.filter(isReached);
  const withProblems = new Set([...connection.published.keys()].map((uri) => session.locate(uri).path));
  const toAsk = dialect.compile === undefined ? reached : reached.filter((path) => withProblems.has(path));
  const problems: CodeProblem[] = [];
  let checked = reached.length - toAsk.length;
  for (const [index, path] of toAsk.entries()) {
    if (index > 0 && session.isOutOfTime) {
      notes.add(
        `Time ran out with ${count(toAsk.length - index, "file")} unchecked, from ${showName(path)} on. Ask by folder.`,
      );
      break;
    }
    for (const source of await session.readAll([path])) {
      for (const diagnostic of await diagnosticsOf(session, source))
        problems.push(toProblem(session, source, diagnostic));
      checked++;
    }
    connection.documents.keep(KEPT_OPEN);
  }
  return { problems, checked, unchecked: paths.length - checked };
}

/** Has each server check its share of some files. The gravest problems come first. */
export async function diagnose(request: CodeRequest, paths: readonly string[], everything = false): Promise<Diagnosis> {
  const { servers } = request;
  const groups = servers.group(paths);
  const sourceCount = [...groups.values()].flat().length;
  for (const server of servers.all) {
    // A changed build file is reason enough to hear from a server that has been started.
    const hasBuildFile = server.instance !== undefined && paths.some((path) => server.language.isBuildFile(path));
    if (hasBuildFile && !groups.has(server)) groups.set(server, []);
  }
  const questions = [...groups].map(([server, sources]) =>
    server.use(request, async (session) => {
      const diagnosis = await check(session, sources, everything);
      if (session.dialect.compile === undefined) return diagnosis;
      const buildFiles = paths.filter((path) => server.language.isBuildFile(path));
      const ofBuild = await check(session, buildFiles);
      return { ...diagnosis, problems: [...ofBuild.problems, ...diagnosis.problems] };
    }),
  );
  const { answers } = await gather(request, questions);
  const problems = answers.flatMap((answer) => answer.problems);
  problems.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || byPosition(a, b));
  const checked = answers.reduce((sum, answer) => sum + answer.checked, 0);
  return { problems, checked, unchecked: sourceCount - checked };
}
