import { BatonError } from "../../base/errors.js";
import type { EditedText } from "../../base/text/edited-text.js";
import { locate } from "../../base/text/locate-text.js";
import { wrongCount } from "../../base/text/match-errors.js";
import { insertLines, replaceLines } from "../../base/text/replace-lines.js";
import { insertBeside, replaceRanges, replaceSpan } from "../../base/text/replace-text.js";
import { showName } from "../../base/wording.js";
import type { EditBasis, Expectation } from "../changes/changes.js";
import { findSection, findSymbol } from "../syntax/syntax.js";
import { replaceSection, replaceSymbol } from "./declarations.js";
import type { EditContext } from "./edits.js";
import { checkRenamedText } from "./misnamed.js";
import {
  checkValues,
  demandFileName,
  type Edit,
  type RegexEdit,
  type TextEdit,
  type TransferEdit,
} from "./operations.js";
import { replaceEverywhere } from "./replace-everywhere.js";
import { writeContent } from "./write-content.js";

const goesByLine = (edit: TextEdit): boolean =>
  edit.op === "lines" || (edit.op === "insert" && edit.afterLine !== undefined);

/** A span, section or symbol replaces text that the edit does not quote, so it could hide another's change there. */
function basisOf(edit: TextEdit): EditBasis {
  return goesByLine(edit) || ["span", "section", "symbol"].includes(edit.op) ? "lines" : "context";
}

async function replacePattern(file: EditedText, edit: RegexEdit, { slow, report }: EditContext): Promise<void> {
  const splices = await slow.patternSplices(edit, file.path, file.toString());
  if (splices.length === 0) {
    const mayLackFlag = /^\^|\$$/.test(edit.pattern) && edit.flags?.includes("m") !== true;
    const suggestion = mayLackFlag
      ? 'For ^ and $ to match at each line, set flags to "m".'
      : "Try it with search_files.";
    throw new BatonError("NO_MATCH", `pattern matches nothing in ${showName(file.path)}.`, suggestion);
  }
  const { expectedMatches = splices.length } = edit;
  if (splices.length !== expectedMatches) {
    const offsets = splices.map(({ start }) => start);
    throw wrongCount(file.toString(), offsets, expectedMatches, {
      label: "pattern",
      text: edit.pattern,
      path: file.path,
    });
  }
  file.splice(splices);
  report.replacements += splices.length;
}

async function planTextEdit(edit: TextEdit, number: number, context: EditContext): Promise<void> {
  const { texts, slow, report } = context;
  const { expectedHash, encoding } = edit;
  const open = await texts.open(edit.path, number, { basis: basisOf(edit), expectedHash, encoding });
  if (goesByLine(edit)) texts.demandOldLines(open);
  const file = open.text;
  const parsed = <T>(
    find: (path: string, text: string, name: string, signal: AbortSignal) => Promise<T>,
    name: string,
  ) => slow.once(edit, file.path, file.toString(), () => find(file.path, file.toString(), name, slow.signal));

  switch (edit.op) {
    case "replace": {
      const ranges = locate(file, "old_str", edit.old_str, edit.expectedMatches);
      replaceRanges(file, ranges, edit.old_str, edit.new_str);
      report.replacements += ranges.length;
      return;
    }
    case "regex":
      return replacePattern(file, edit, context);
    case "lines":
      return replaceLines(file, edit);
    case "span":
      return replaceSpan(file, edit.startText, edit.endText, edit.content);
    case "insert":
      if (edit.before !== undefined) return insertBeside(file, "before", edit.before, edit.content);
      if (edit.after !== undefined) return insertBeside(file, "after", edit.after, edit.content);
      return insertLines(file, edit.afterLine ?? 0, edit.content);
    case "section":
      return replaceSection(file, await parsed(findSection, edit.heading), edit.content);
    case "symbol":
      return replaceSymbol(file, await parsed(findSymbol, edit.name), edit.content);
  }
}

async function planTransfer(edit: TransferEdit, context: EditContext): Promise<void> {
  const { draft, texts, report, arrivals } = context;
  const { op, expectedHash, overwrite } = edit;
  const source = await draft.resolve(edit.path, op === "move" ? "write" : "read", { followLink: false });
  const isFolder = (await draft.stat(source, { followLink: false }))?.kind === "folder";
  if (!isFolder) demandFileName("destination", edit.destination);
  const destination = await draft.resolve(edit.destination, "write", {
    followLink: false,
    kind: isFolder ? "folder" : "file",
    renaming: op === "move" ? source : undefined,
  });
  const transfer = (): Promise<void> => draft[op](source, destination, { expectedHash, overwrite });
  await texts.save(source);
  if (op === "move") await texts.replacing(source, transfer, destination);
  else await texts.replacing(destination, transfer);
  report.moved(destination.relative, undefined);
  if (op === "move") report.moved(source.relative, destination.relative);
  await checkRenamedText(source, destination, context);
  if (op === "move") report.touched.add(source.realRelative);
  report.touched.add(destination.realRelative);
  if (isFolder) arrivals.folder = true;
  else arrivals.files.add(destination);
}

export async function planDelete(input: string, expectation: Expectation, context: EditContext): Promise<void> {
  const { draft, texts, report } = context;
  const path = await draft.resolve(input, "write", { followLink: false });
  await texts.replacing(path, () => draft.delete(path, expectation));
  report.moved(path.relative, undefined);
  report.touched.add(path.realRelative);
}

/** Adds one edit to the plan. `number` is its place in the call, from 1. */
export async function planEdit(edit: Edit, number: number, context: EditContext): Promise<void> {
  checkValues(edit);
  switch (edit.op) {
    case "write":
      return writeContent(edit, number, context);
    case "delete":
      return planDelete(edit.path, { expectedHash: edit.expectedHash }, context);
    case "mkdir":
      return context.draft.mkdir(edit.path);
    case "move":
    case "copy":
      return planTransfer(edit, context);
    case "replace":
    case "regex":
      return (edit.glob === undefined ? planTextEdit : replaceEverywhere)(edit, number, context);
    default:
      return planTextEdit(edit, number, context);
  }
}
