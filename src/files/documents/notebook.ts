import { stripVTControlCharacters } from "node:util";
import { cutToLength } from "../../base/budget.js";
import { messageOf } from "../../base/errors.js";
import { decodeText } from "../../base/text/encoding.js";
import { count } from "../../base/wording.js";
import { unreadable } from "./formats.js";
import type { MarkdownWriter } from "./markdown.js";

const OUTPUT_LINES = 20;
const OUTPUT_LINE_CHARACTERS = 200;
const INLINE_DATA = /(?<=;base64,)[\w+/=]{200,}/g;
const AS_JSON = "Read it without view, as JSON.";

/** Follows keys through JSON of any shape. */
const at = (json: unknown, ...keys: string[]): unknown =>
  keys.reduce((value, key) => (value as Record<string, unknown> | null | undefined)?.[key], json);

/** A notebook stores a text as one string, or as a list of its lines. */
const textOf = (value: unknown): string =>
  [value].flat().reduce<string>((text, part) => (typeof part === "string" ? text + part : text), "");

function fenced(text: string, label: string): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${label.replaceAll(/[^\w+#-]/g, "")}\n${text.replaceAll(/\r\n?/g, "\n").trimEnd()}\n${fence}`;
}

/** The start and the end of what a cell printed. Of a line that a progress bar redrew, only its last state. */
function shortened(printed: string): string {
  const lines = stripVTControlCharacters(printed).trimEnd().split(/\r?\n/);
  const spare = lines.length - OUTPUT_LINES;
  if (spare > 1) lines.splice(OUTPUT_LINES / 2, spare, `[${count(spare, "line")} left out]`);
  return lines
    .map((line) => line.slice(line.trimEnd().lastIndexOf("\r") + 1))
    .map((line) => (line.length > OUTPUT_LINE_CHARACTERS ? `${cutToLength(line, OUTPUT_LINE_CHARACTERS)}…` : line))
    .join("\n");
}

function summaryOf(output: unknown): string {
  if (at(output, "output_type") === "error") {
    return shortened(`${textOf(at(output, "ename"))}: ${textOf(at(output, "evalue"))}`);
  }
  const data = at(output, "data") ?? {};
  const text = textOf(at(output, "text") ?? at(data, "text/markdown") ?? at(data, "text/plain"));
  const others = Object.keys(data).filter((type) => type !== "text/plain" && type !== "text/markdown");
  return [shortened(text), ...others.map((type) => `[${type} left out]`)].filter(Boolean).join("\n");
}

function parse(bytes: Buffer): unknown {
  try {
    return JSON.parse(decodeText(bytes)?.text ?? "");
  } catch (error) {
    throw unreadable(`is not valid JSON (${messageOf(error).slice(0, 200)}).`, AS_JSON);
  }
}

/** Markdown cells are fenced too, so that their headings do not end the cell's own section. */
export function convert(bytes: Buffer, out: MarkdownWriter): void {
  const notebook = parse(bytes);
  const cells = at(notebook, "cells");
  if (!Array.isArray(cells)) throw unreadable("has no list of cells, as a notebook of format 4 has.", AS_JSON);
  const metadata = at(notebook, "metadata");
  const language = textOf(at(metadata, "language_info", "name") ?? at(metadata, "kernelspec", "language")) || "code";
  for (const [index, cell] of cells.entries()) {
    const type = textOf(at(cell, "cell_type"));
    out.heading(1, `Cell ${index + 1}`);
    const source = textOf(at(cell, "source"));
    out.block(
      fenced(
        type === "markdown" ? source.replaceAll(INLINE_DATA, "[left out]") : source,
        type === "code" ? language : type,
      ),
    );
    const outputs = [at(cell, "outputs") ?? []].flat().map(summaryOf).filter(Boolean);
    if (outputs.length > 0) out.block(fenced(outputs.join("\n"), "output"));
  }
  out.notes.add('Edits go by the JSON. For that of Cell 1, read the symbol "cells.0.source" without view.');
}
