import type { Hover, MarkedString, MarkupContent } from "vscode-languageserver-protocol";
import { LIMITS } from "../../../base/limits.js";
import { showName } from "../../../base/wording.js";
import type { CodeSession } from "../servers/session.js";
import type { CodeSymbol } from "./declarations.js";

const SIGNATURE_CHARACTERS = 600;
const FENCED = /^\s*```\w*\n([^]*?)\n```\s*(?:---\s)?/;

/** How a symbol is named in a reply. One of a library has `library` in place of a path. */
export interface SymbolSummary {
  readonly name: string;
  readonly qualifiedName: string;
  readonly kind: string;
  readonly path?: string;
  readonly line?: number;
  readonly column?: number;
  readonly library?: string;
}

export interface SymbolDetails extends SymbolSummary {
  readonly endLine?: number;
  readonly signature: string;
  readonly doc: string;
  /** Its source, cut at a limit. */
  readonly definition?: string;
}

export function summarise({ name, qualifiedName, kind, source, anchor, library }: CodeSymbol): SymbolSummary {
  return { name, qualifiedName, kind, ...(source === undefined ? { library } : source.toCaller(anchor.position)) };
}

/** `method Cart.add at src/cart.ts:12` */
export function showSymbol({ kind, qualifiedName, path, line, library }: SymbolSummary): string {
  const where = path === undefined ? `in the library ${library}` : `at ${showName(path)}:${line}`;
  return `${kind} ${showName(qualifiedName)} ${where}`;
}

function markdownOf(part: MarkedString | MarkupContent): string {
  if (typeof part === "string") return part;
  return "language" in part ? `\`\`\`\n${part.value}\n\`\`\`` : part.value;
}

export async function hoverAt(
  session: CodeSession,
  { anchor, source }: Pick<CodeSymbol, "anchor" | "source">,
): Promise<{ signature: string; doc: string }> {
  const hover = session.can("hoverProvider") ? await session.ask<Hover>("hover", anchor) : null;
  const markdown = [hover?.contents ?? []].flat().map(markdownOf).join("\n");
  const doc = markdown
    .replace(FENCED, "")
    .replaceAll(/\n\n *<!-- -->\n/g, "")
    // Links lead to the host's files, and JDT LS ends with one that names the project.
    .replace(/^Source: \*.*\*$/m, "")
    .replaceAll(/\[([^\]\n]*)\]\((?:file|jdt):[^)\s]*\)/g, "$1");
  const signature = (FENCED.exec(markdown)?.[1] ?? "").replaceAll(/\s*\n\s*/g, " ").replaceAll(/(?<=\() | (?=\))/g, "");
  return {
    signature: session.clean(signature, SIGNATURE_CHARACTERS, source),
    doc: session.clean(doc.trim(), LIMITS.lineCharacters, source),
  };
}

export async function describe(session: CodeSession, symbol: CodeSymbol): Promise<SymbolDetails> {
  const { source, range, anchor } = symbol;
  const details = { ...summarise(symbol), ...(await hoverAt(session, symbol)) };
  if (source === undefined || range === undefined) return details;
  const line = source.toCaller(anchor.position).line;
  const endLine = source.toCaller(range.end).line;
  const lastShown = Math.min(endLine, line + LIMITS.definitionLines - 1);
  const shown = source.text.slice(source.lineSpan(line).start, source.lineSpan(lastShown).end).replaceAll("\r\n", "\n");
  const rest = lastShown < endLine ? `\n[Cut. Use read_file from line ${lastShown + 1}.]` : "";
  return { ...details, endLine, definition: shown + rest };
}
