import { posix } from "node:path";
import type { Diagnostic } from "vscode-languageserver-protocol";
import { SECOND } from "../../../base/clock.js";
import { baseOf } from "../../../base/paths.js";
import { decodeText } from "../../../base/text/encoding.js";
import { count } from "../../../base/wording.js";
import type { AppliedChange, PlannedFile } from "../../../files/changes/changes.js";
import { languageIdOf } from "../languages/catalogue.js";
import { uriOf } from "../servers/fingerprints.js";
import type { LanguageServer } from "../servers/server.js";
import type { LanguageServers } from "../servers/servers.js";
import { type CodeSession, textOf } from "../servers/session.js";
import { filesMentioning } from "../sources/mentions.js";
import { byPosition, type SourceFile } from "../sources/source.js";
import { type CodeProblem, diagnosticsOf, isError, showProblem, toProblem } from "./problems.js";

const SHOWN_ERRORS = 10;
const CHECKED_FILES = 30;

/** The notes for a write's reply. It starts no server, and waits for none beyond the operator's time budget. */
export async function noteNewErrors(servers: LanguageServers, change: AppliedChange): Promise<string[]> {
  const signal = AbortSignal.timeout(servers.parts.settings.codeCheckSeconds * SECOND);
  const notes = servers.all.map(async (server) => {
    const files = change.files.filter(({ path, kind }) => kind === "folder" || servers.serverOf(path) === server);
    if (server.running === undefined || files.length === 0) return [];
    try {
      const request = servers.beginRequest({ signal });
      return (await server.useIfReady(request, (session) => describeErrors(session, files))) ?? [notChecked(server)];
    } catch (error) {
      if (!signal.aborted) servers.parts.log.warn({ err: error }, "A change could not be checked for new errors");
      return [notChecked(server)];
    }
  });
  return (await Promise.all(notes)).flat();
}

function notChecked({ language }: LanguageServer): string {
  return `The ${language.name} language server has not checked this change yet. Call diagnostics for its verdict.`;
}

async function describeErrors(session: CodeSession, files: readonly PlannedFile[]): Promise<string[]> {
  const compiles = session.dialect.compile !== undefined;
  const around = compiles ? [] : await filesAround(session, files);
  const checking = compiles ? afterCompiling(session) : afterReplaying(session, files, around.slice(0, CHECKED_FILES));
  const errors = (await checking).sort(byPosition);
  const gaps =
    around.length > CHECKED_FILES
      ? [`Only ${CHECKED_FILES} of the files that may use this code were checked. Call diagnostics for all.`]
      : [];
  if (errors.length === 0) return gaps;
  const isCertain = compiles || files.every(({ action, before }) => action === "created" || before !== undefined);
  const heading = isCertain
    ? `This change caused ${count(errors.length, "new error")}:`
    : `This change leaves ${count(errors.length, "error")} in and around its files, which may be older:`;
  const rest = errors.length > SHOWN_ERRORS ? ["Call diagnostics for the rest."] : [];
  return [[heading, ...errors.slice(0, SHOWN_ERRORS).map(showProblem), ...rest].join("\n"), ...gaps];
}

/** The new errors, matched by message and not by position, since an edit moves the errors below it. */
function added(before: readonly Diagnostic[], after: readonly Diagnostic[]): Diagnostic[] {
  const known = new Map<string, number>();
  for (const message of before.filter(isError).map(textOf)) known.set(message, (known.get(message) ?? 0) + 1);
  return after.filter(isError).filter((diagnostic) => {
    const left = known.get(textOf(diagnostic)) ?? 0;
    known.set(textOf(diagnostic), left - 1);
    return left <= 0;
  });
}

async function afterCompiling(session: CodeSession): Promise<CodeProblem[]> {
  await session.dialect.compile?.(false, session.signal);
  const errors: CodeProblem[] = [];
  for (const [uri, diagnostics] of new Map(session.connection.published)) {
    const fresh = added(session.earlierProblems.get(uri) ?? [], diagnostics);
    const source = fresh.length > 0 ? await session.sourceAt(uri) : undefined;
    if (source !== undefined) errors.push(...fresh.map((diagnostic) => toProblem(session, source, diagnostic)));
  }
  return errors;
}

/** Checks the changed files and their likely importers. If any has errors, the server is shown the old texts too. */
async function afterReplaying(
  session: CodeSession,
  files: readonly PlannedFile[],
  around: readonly string[],
): Promise<CodeProblem[]> {
  const faulty = new Map<SourceFile, Diagnostic[]>();
  for (const source of await session.readAll(around)) {
    const errors = (await diagnosticsOf(session, source)).filter(isError);
    if (errors.length > 0) faulty.set(source, errors);
  }
  if (faulty.size === 0) return [];

  const { documents } = session.connection;
  const { workspace, settings } = session.parts;
  const oldTexts = new Map<string, string>();
  for (const { path, action, before, kind } of files) {
    const text = action === "created" ? "" : before && decodeText(before, { fallback: settings.defaultEncoding })?.text;
    if (text === undefined || kind !== "file") continue;
    oldTexts.set(path, text);
    documents.show(uriOf(workspace.root, path), languageIdOf(session.language, path) ?? "", text);
  }
  try {
    const errors: CodeProblem[] = [];
    for (const [source, after] of faulty) {
      const isKnown = oldTexts.has(source.path) || oldTexts.size === files.length;
      const before = isKnown
        ? await diagnosticsOf(session, source.withText(oldTexts.get(source.path) ?? source.text))
        : [];
      errors.push(...added(before, after).map((diagnostic) => toProblem(session, source, diagnostic)));
    }
    return errors;
  } finally {
    for (const path of oldTexts.keys()) {
      const source = await session.read(path).catch(() => undefined);
      if (source === undefined) documents.close(uriOf(workspace.root, path));
      else session.open(source);
    }
  }
}

async function filesAround(session: CodeSession, files: readonly PlannedFile[]): Promise<string[]> {
  const paths = new Set(files.map(({ path }) => path));
  for (const { path } of files.slice(0, CHECKED_FILES)) {
    const { name, dir } = posix.parse(path);
    const imported = /^(index|__init__)$/.test(name) && dir !== "" ? baseOf(dir) : name;
    for (const importer of await filesMentioning(session.parts, imported, session.signal)) paths.add(importer);
  }
  const own = new Set(session.files);
  return [...paths].filter((path) => own.has(path));
}
