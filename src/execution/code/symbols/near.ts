import { escapeRegex } from "../../../base/escape-regex.js";
import { addTo } from "../../../base/collections.js";
import { LIMITS } from "../../../base/limits.js";
import { isWithin } from "../../../base/paths.js";
import { type Declaration, hasOutline, outlineOf } from "../../../files/syntax/syntax.js";
import type { CodeRequest } from "../servers/server.js";
import { gather } from "../servers/servers.js";
import type { CodeSession } from "../servers/session.js";
import { filesMatching } from "../sources/mentions.js";
import type { SourceFile } from "../sources/source.js";
import { declarationsNamed, hasQualifiers, parseName, type SymbolName } from "./by-name.js";
import { declarationsIn } from "./declarations.js";
import { summarise, type SymbolSummary } from "./describe.js";
import type { SymbolQuery } from "./lookup.js";

const MOST_MATCHES = 20;

export const isPattern = ({ symbol, line }: SymbolQuery): boolean =>
  line === undefined && symbol?.includes("*") === true;

/** The project's symbols whose names hold a query's name in any letter case, or fit it if it has a `*`. */
export async function nearMatches(
  request: CodeRequest,
  { symbol, path = ".", line }: SymbolQuery,
): Promise<SymbolSummary[]> {
  if (symbol === undefined || line !== undefined) return [];
  const { servers, signal } = request;
  const wanted = parseName(symbol, { isPattern: true });
  const parts = (wanted.name.includes("*") ? wanted.name : `*${wanted.name}*`).split("*");
  const { realRelative: scope } = await servers.parts.workspace.resolve(path, "read");
  const text = parts.filter(Boolean).map(escapeRegex).join(".*") || ".";
  const paths = await filesMatching(servers.parts, { text, caseSensitive: false }, signal);
  const questions = [...servers.group(paths.filter((file) => isWithin(scope, file)))].map(([server, files]) =>
    server.use(request, (session) => matchesIn(session, files, wanted, (name) => fits(name, parts))),
  );
  const matches = (await gather(request, questions)).answers.flat().sort((a, b) => a.name.length - b.name.length);
  if (matches.length > MOST_MATCHES)
    request.notes.add(`Only ${MOST_MATCHES} near matches are listed. Give more of the name.`);
  return matches.slice(0, MOST_MATCHES);
}

/** Whether a name is these parts in their order, with anything between them. */
function fits(name: string, parts: readonly string[]): boolean {
  const [first = "", ...inner] = parts.map((part) => part.toLowerCase());
  const last = inner.pop() ?? "";
  const lower = name.toLowerCase();
  let next = first.length;
  for (const part of inner) {
    const at = lower.indexOf(part, next);
    if (at === -1) return false;
    next = at + part.length;
  }
  return lower.startsWith(first) && lower.slice(next).endsWith(last);
}

async function matchesIn(
  session: CodeSession,
  paths: readonly string[],
  wanted: SymbolName,
  isNear: (name: string) => boolean,
): Promise<SymbolSummary[]> {
  if (paths.length > LIMITS.codeOpenFiles) {
    session.notes.add(`Near matches were sought in ${LIMITS.codeOpenFiles} of ${paths.length} files. Give a path.`);
  }
  const filesByName = new Map<string, string[]>();
  for (const source of await session.readAll(paths.slice(0, LIMITS.codeOpenFiles))) {
    if (!hasQualifiers(source, wanted)) continue;
    for (const name of new Set((await namesIn(session, source)).filter(isNear))) addTo(filesByName, name, source.path);
  }
  const matches: SymbolSummary[] = [];
  for (const [name, files] of [...filesByName].sort(([a], [b]) => a.length - b.length)) {
    if (matches.length > MOST_MATCHES) break;
    matches.push(...(await declarationsNamed(session, files, { ...wanted, name })).map(summarise));
  }
  return matches;
}

/** A parser is much quicker at this than a server. */
async function namesIn(session: CodeSession, source: SourceFile): Promise<string[]> {
  const { path, text } = source;
  const outline = hasOutline(path) ? await outlineOf(path, text, session.signal).catch(() => undefined) : undefined;
  const namesOf = ({ name, children }: Declaration): string[] => [name, ...children.flatMap(namesOf)];
  return outline?.declarations.flatMap(namesOf) ?? (await declarationsIn(session, source)).map(({ name }) => name);
}
