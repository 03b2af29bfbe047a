import { LineIndex } from "../syntax/line-index.js";
import { type Declaration, findSection, findSymbol, outlineLines, outlineOf, type TextSpan } from "../syntax/syntax.js";

export interface OutlineSource {
  readonly path: string;
  readonly text: string;
  /** Converted from a document, and so Markdown whatever the path's extension. */
  readonly isConverted: boolean;
}

export const LONE_RETURN = /\r[^\n]/;

/** A parser takes a lone CR for a line break, and a read does not. Undefined where their line numbers agree. */
function linesAsRead(text: string): LineIndex | undefined {
  return LONE_RETURN.test(text) ? new LineIndex(text.replaceAll("\r", " ")) : undefined;
}

function renumbered(declarations: readonly Declaration[], lines: LineIndex): Declaration[] {
  return declarations.map((declaration) => {
    const { start, end, decorated, documented, children } = declaration;
    const spans = lines.spans(start, end, decorated.start, documented.start);
    return { ...declaration, ...spans, children: renumbered(children, lines) };
  });
}

/** One row for each declaration, with the line numbers that a read takes. */
export async function outlineRows(
  { path, text, isConverted }: OutlineSource,
  signal: AbortSignal,
): Promise<{ rows: string[]; note?: string }> {
  const { declarations, note } = await outlineOf(isConverted ? `${path}.md` : path, text, signal);
  const lines = linesAsRead(text);
  return { rows: outlineLines(lines ? renumbered(declarations, lines) : declarations), note };
}

/** Where a symbol is, with its doc comment. */
export async function spanOfSymbol(
  { path, text, isConverted }: OutlineSource,
  symbol: string,
  signal: AbortSignal,
): Promise<{ span: TextSpan; note?: string }> {
  const { documented, note } = isConverted
    ? { documented: await findSection(path, text, symbol, signal), note: undefined }
    : await findSymbol(path, text, symbol, signal);
  return { span: linesAsRead(text)?.span(documented.start, documented.end) ?? documented, note };
}
