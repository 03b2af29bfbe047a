import { SECOND } from "../../../base/clock.js";
import { BatonError } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { baseOf } from "../../../base/paths.js";
import { type DecodedText, decodeForEditing, encodeText } from "../../../base/text/encoding.js";
import { count, listSome, showName } from "../../../base/wording.js";
import type { PlannedChange, Preparation } from "../../../files/changes/changes.js";
import type { Hook } from "./hook.js";

/** The tools whose content an agent wrote. An undo and the handoff's files must be written byte for byte. */
const AUTHORING_TOOLS = new Set(["write_file", "str_replace", "edit_files", "apply_patch"]);
/** Leaves the call time for the hook that has just begun, and for the change itself. */
const BUDGET_MS = (LIMITS.callSeconds - LIMITS.hookMaxSeconds - 5) * SECOND;
const REPORT_CHARACTERS = 5_000;

export const isAuthored = ({ call }: PlannedChange): boolean => AUTHORING_TOOLS.has(call.tool);

/** Passes each new text through the formatters that match it. Whatever goes wrong, the text is still written. */
export async function format(
  hooks: readonly Hook[],
  change: PlannedChange,
  fallback: string | undefined,
): Promise<Preparation | undefined> {
  if (!isAuthored(change)) return undefined;
  const { call, files } = change;
  const began = performance.now();
  const rewrites = new Map<string, Uint8Array>();
  const notes: string[] = [];
  let unreached = 0;
  for (const { path, after } of files) {
    const matching = hooks.filter((hook) => hook.concerns(path));
    const written =
      after !== undefined && matching.length > 0
        ? unlessRefused(() => decodeForEditing(after, path, { fallback }))
        : undefined;
    if (written === undefined) continue;
    if (performance.now() - began > BUDGET_MS) {
      unreached++;
      continue;
    }
    let { text } = written;
    for (const hook of matching) {
      // With ./ in front, no name can pass for an option.
      const result = await hook.run({ input: text, environment: { BATON_FILE: `./${path}` }, signal: call.signal });
      const problem = result.ok ? problemWith(result.output, text, path, written) : result.problem;
      if (problem !== undefined) notes.push(`${showName(path)} was not formatted: the hook ${hook.name} ${problem}`);
      else if (result.ok) text = result.output.toString();
    }
    if (text !== written.text) rewrites.set(path, encodeText(text, written.encoding, path));
  }
  if (rewrites.size > 0) notes.unshift(`Formatted ${listSome([...rewrites.keys()].map(showName))}, as the diff shows.`);
  if (unreached > 0) notes.unshift(`There was no time left to format ${count(unreached, "file")}.`);
  return { rewrites, notes };
}

function problemWith(output: Buffer, input: string, path: string, { encoding }: DecodedText): string | undefined {
  const text = output.toString();
  if (isReport(text, input, path))
    return "did not print the new text. One that reads JSON or rewrites files belongs under afterChange.";
  const isStorable =
    Buffer.from(text).equals(output) && unlessRefused(() => encodeText(text, encoding, "")) !== undefined;
  return isStorable ? undefined : "printed text that the file's encoding cannot hold.";
}

/** A formatter that works in place prints nothing, or a line such as `a.ts 12ms`, which must not become the file. */
function isReport(output: string, input: string, path: string): boolean {
  if (output.trim() === "") return input.trim() !== "";
  if (output.length > REPORT_CHARACTERS) return false;
  const hasSeveralLines = output.trim().includes("\n");
  if (hasSeveralLines && output.length >= input.length / 2 && !output.includes(baseOf(path))) return false;
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const words = wordsOf(input.slice(0, REPORT_CHARACTERS));
  const kept = new Set(wordsOf(output.replaceAll(path, "")));
  return words.filter((word) => kept.has(word)).length < words.length / 2;
}

function unlessRefused<T>(convert: () => T): T | undefined {
  try {
    return convert();
  } catch (error) {
    if (error instanceof BatonError) return undefined;
    throw error;
  }
}
