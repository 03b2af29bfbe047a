import { LIMITS } from "../../../base/limits.js";
import { type Declaration, outlineOf } from "../../../files/syntax/syntax.js";
import type { CodeSession } from "../servers/session.js";
import type { CodeSymbol } from "./declarations.js";

/**
 * The source of a symbol in a Java library, attached or decompiled, cut at a limit.
 * @param from The first line of its class that may be given.
 */
export async function librarySourceOf(session: CodeSession, symbol: CodeSymbol, from = 1): Promise<string | undefined> {
  const { uri, position } = symbol.declaration ?? symbol.anchor;
  const text = await session.dialect.classSource?.(uri, session.signal);
  if (!text) return undefined;
  const lines = text.trimEnd().split(/\r?\n/);
  const outline = await outlineOf("Library.java", text, session.signal).catch(() => undefined);
  const all = (one: Declaration): Declaration[] => [one, ...one.children.flatMap(all)];
  const namesakes = (outline?.declarations.flatMap(all) ?? []).filter(({ name }) => name === symbol.name);
  const own = namesakes.findLast(({ startLine, endLine }) => startLine <= position.line + 1 && position.line < endLine);
  // The server knows no positions in a decompiled class, so all overloads are given.
  const spans = own === undefined ? namesakes : [own];
  const isWanted = (line: number): boolean =>
    line >= from &&
    (spans.length === 0 || spans.some(({ startLine, endLine }) => startLine <= line && line <= endLine));
  const wanted = lines.map((content, index) => ({ content, line: index + 1 })).filter(({ line }) => isWanted(line));
  const next = wanted[LIMITS.definitionLines];
  const rest = next === undefined ? [] : [`[Cut. Ask for ${symbol.qualifiedName}@${next.line}.]`];
  return [...wanted.slice(0, LIMITS.definitionLines).map(({ content }) => content), ...rest].join("\n");
}
