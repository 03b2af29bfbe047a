import { type BatonError, invalid } from "../../base/errors.js";

/** The fields of each operation. A `?` marks those that may be left out. */
const FIELDS = {
  replace: "old_str new_str expectedMatches? glob? encoding?",
  regex: "pattern replacement flags? expectedMatches? glob? encoding?",
  lines: "startLine endLine content expectedText? encoding?",
  span: "startText endText content encoding?",
  insert: "content afterLine? before? after? encoding?",
  section: "heading content encoding?",
  symbol: "name content encoding?",
  write: "content encoding?",
  delete: "",
  mkdir: "",
  move: "destination",
  copy: "destination",
} as const;

export type Operation = keyof typeof FIELDS;
export const OPERATIONS = Object.keys(FIELDS) as [Operation, ...Operation[]];

export type WriteMode = "overwrite" | "create" | "append";

interface EditFields {
  /** With `glob`, the folder to look in. */
  readonly path: string;
  readonly expectedHash?: string;
  readonly encoding?: string;
}

interface MatchFields extends EditFields {
  readonly glob?: string;
  readonly expectedMatches?: number;
}

export type ReplaceEdit = MatchFields & { op: "replace"; old_str: string; new_str: string };
export type RegexEdit = MatchFields & { op: "regex"; pattern: string; replacement: string; flags?: string };
export type WriteEdit = EditFields & { op: "write"; content: string; mode?: WriteMode };
export type InsertEdit = EditFields & {
  op: "insert";
  content: string;
  afterLine?: number;
  before?: string;
  after?: string;
};
export type TransferEdit = EditFields & { op: "move" | "copy"; destination: string; overwrite?: boolean };

export type TextEdit =
  | ReplaceEdit
  | RegexEdit
  | InsertEdit
  | (EditFields & { op: "lines"; startLine: number; endLine: number; content: string; expectedText?: string })
  | (EditFields & { op: "span"; startText: string; endText: string; content: string })
  | (EditFields & { op: "section"; heading: string; content: string })
  | (EditFields & { op: "symbol"; name: string; content: string });

export type Edit =
  TextEdit | WriteEdit | TransferEdit | (EditFields & { op: "delete" }) | (EditFields & { op: "mkdir" });

/** An edit as `edit_files` takes it: one flat object for every operation, whose values have their right types. */
export type GivenEdit = { readonly op: Operation } & Readonly<Record<string, unknown>>;

function problemOf(given: GivenEdit, fields: readonly string[]): string | undefined {
  const has = (name: string): boolean => given[name] !== undefined;
  const missing = fields.filter((field) => !field.endsWith("?") && !has(field));
  if (!has("path") && !has("glob")) missing.unshift("path");
  if (missing.length > 0) return `It lacks ${missing.join(" and ")}.`;
  const known = ["op", "path", "expectedHash", ...fields.map((field) => field.replace("?", ""))];
  // Empty text means something only to an operation that takes it.
  const stray = Object.keys(given).find((name) => has(name) && given[name] !== "" && !known.includes(name));
  if (stray !== undefined) return `${stray} does not belong to this operation.`;
  if (has("glob") && has("expectedHash")) return "expectedHash is about one file, so it cannot go with glob.";
  if (given.op === "insert" && ["afterLine", "before", "after"].filter(has).length !== 1) {
    return "It needs exactly one of afterLine, before and after.";
  }
  return undefined;
}

/** Checks that an edit has the fields of its operation, and no others. Gives the refusal if not. */
export function asEdit(given: GivenEdit): Edit | BatonError {
  const fields = FIELDS[given.op].split(" ").filter(Boolean);
  const problem = problemOf(given, fields);
  if (problem === undefined) return { ...given, path: given.path ?? "." } as Edit;
  return invalid(problem, `"${given.op}" takes ${["path", ...fields].join(", ")}.`);
}

/** Refuses values that could mean nothing, whatever the file holds. */
export function checkValues(edit: Edit): void {
  if (edit.op === "replace" && edit.old_str === "") {
    throw invalid("old_str is empty.", "Say what to look for. To fill an empty file, use write_file.");
  }
  if (edit.op === "replace" && edit.old_str === edit.new_str) {
    throw invalid("old_str and new_str are the same.", "Put the changed text in new_str.");
  }
  if (edit.op === "insert" && edit.content === "") throw invalid("content is empty.", 'For an empty line, send "\\n".');
  if (edit.op === "lines" && edit.endLine < edit.startLine) {
    throw invalid("endLine is before startLine.", 'Both are part of the range. To add lines, use op "insert".');
  }
}

/** The text that an edit puts into a file, or quotes from it. */
export function textsOf(edit: Edit): string[] {
  if (edit.op === "replace") return [edit.old_str, edit.new_str];
  if (edit.op === "regex") return [edit.replacement];
  if (edit.op === "lines") return [edit.content, edit.expectedText ?? ""];
  return "content" in edit ? [edit.content] : [];
}

/** The lines, in ascending order, after which an edit by line number starts or ends. */
export function cutsOf(edits: readonly Edit[]): number[] {
  const cuts = edits.flatMap((edit) => {
    if (edit.op === "lines") return [edit.startLine - 1, edit.endLine];
    return edit.op === "insert" && edit.afterLine !== undefined ? [edit.afterLine] : [];
  });
  return [...new Set(cuts)].sort((a, b) => a - b);
}

/** A final slash means nothing to the workspace, so without this `docs/` would become a file named `docs`. */
export function demandFileName(argument: string, path: string): void {
  if (!/[\\/]$/.test(path)) return;
  throw invalid(`${argument} ends in a slash, so it names a folder.`, "Add the file's name.");
}
