import * as z from "zod";
import { count } from "../../base/wording.js";
import type { EditResult } from "../../files/edits/edits.js";
import { OPERATIONS } from "../../files/edits/operations.js";
import { changeOptions, expectedHash, optionalOrEmpty } from "../arguments.js";
import { describeChange } from "../describe-change.js";
import { defineTool, OVERWRITES, type Reply } from "../tool.js";

const text = z.string().optional();
const textOrEmpty = optionalOrEmpty(z.string());
const fromOne = z.int().min(1).optional();

const edit = z.object({
  op: z.enum(OPERATIONS),
  path: text,
  glob: text,
  old_str: text,
  new_str: textOrEmpty,
  expectedMatches: fromOne,
  pattern: text,
  replacement: textOrEmpty,
  flags: text,
  content: textOrEmpty,
  startLine: fromOne,
  endLine: fromOne,
  expectedText: textOrEmpty,
  startText: text,
  endText: text,
  afterLine: z.int().min(0).optional(),
  before: text,
  after: text,
  heading: text,
  name: text,
  destination: text,
  encoding: text,
  expectedHash,
});

/** A change as a reply, with the number of matches where any were replaced. */
export function describeEdits(result: EditResult): Reply {
  const { replacements } = result.value;
  const reply = describeChange(result, replacements === 0 ? {} : { replacements });
  return replacements < 2 ? reply : { ...reply, text: `${count(replacements, "replacement")}. ${reply.text}` };
}

export const editFiles = defineTool({
  name: "edit_files",
  title: "Edit many files at once",
  description: `Makes many edits as one change: all apply or none. Each has op, path and:
replace: old_str, new_str, expectedMatches?
regex: pattern (JavaScript, all matches), replacement ($1), flags?, expectedMatches?
lines: startLine, endLine, content ("" deletes), expectedText?
span: startText, endText (both replaced), content
insert: content, and afterLine (0 is the top) or the text it goes before or after
section: heading, content (Markdown under it)
symbol: name (Class.method), content (the whole declaration)
write: content; move, copy: destination; delete; mkdir
replace and regex take glob for path, to change many files. Edits see earlier ones, but line numbers mean the file before the call.`,
  returns: "`changeId`, `files: [{path, hash, action}]`, a short `diff` and the number of `replacements`.",
  needs: "planner",
  hints: OVERWRITES,
  input: z.object({ edits: z.array(edit).min(1), ...changeOptions }),
  async run({ edits: list, ...options }, { edits, call }) {
    return describeEdits(await edits.many(call, list, options));
  },
});
