// Every checkpoint writes the same few lines, so to git any two branches with checkpoints are in conflict.

import { isDeepStrictEqual } from "node:util";
import type { Call } from "../../base/caller.js";
import { merge } from "../../base/text/merge.js";
import type { MergedTree } from "../../git/branches/conflicts.js";
import type { Resolution } from "../../git/branches/merge.js";
import { activeTaskOf } from "../operations/task-rules.js";
import type { Project } from "../project.js";
import { type ParsedFile, parseRecordFile, type RecordFormat } from "../record/format.js";
import { numberOf } from "../record/ids.js";
import { PLAN_LOG } from "../record/plan-log.js";
import { oneLine } from "../wording.js";
import {
  ARCHIVE_RULES,
  CHECKPOINT_RULES,
  DECISION_RULES,
  type MergeRules,
  newPhases,
  PLAN_RULES,
  stateRules,
  type Versions,
} from "./merge-rules.js";

const BOM = /^\ufeff/;

/** Merges each conflicted file that can be merged without a choice between the two sides. */
export async function mergeRecord(project: Project, call: Call, tree: MergedTree): Promise<Resolution> {
  const texts = new Map<string, string>();
  const settle = async <Content>(rules: MergeRules<Content>): Promise<Versions<Content> | undefined> => {
    const { format } = rules;
    const given = await tree.versionsOf(format.file);
    if (given === undefined) return undefined;
    const versions = await Promise.all([
      parse(format, given.base),
      parse(format, given.ours),
      parse(format, given.theirs),
    ]);
    const text = await mergeFile(rules, versions);
    if (text !== undefined) texts.set(format.file, (BOM.exec(given.ours)?.[0] ?? "") + text);
    return versions;
  };
  await settle(PLAN_RULES);
  await settle(ARCHIVE_RULES);
  await settle(CHECKPOINT_RULES);
  await settle(DECISION_RULES);

  const board = await project.board();
  const plan = await parse(PLAN_LOG, texts.get(PLAN_LOG.file) ?? (await tree.read(PLAN_LOG.file)));
  const activeTask = activeTaskOf(board.after({ plan: { ...board.record.plan, ...plan } }));
  const change = { by: project.signature(call), activeTask };
  const states = await settle(stateRules(change));

  const [kept, dropped] = (states ? newPhases(states) : []).map((phase) => JSON.stringify(oneLine(phase, 80)));
  return {
    texts,
    notes: dropped ? [`Both sides set the phase. It stays ${kept}, and the other side's was ${dropped}.`] : [],
  };
}

async function mergeFile<Content>(
  rules: MergeRules<Content>,
  versions: Versions<Content>,
): Promise<string | undefined> {
  if (versions.some(({ problems }) => problems.some(({ blocking }) => blocking))) return undefined;
  const entries = (version: ParsedFile<Content>): Map<string, unknown> => new Map(rules.entriesOf(version.content));
  const expected = mergeEntries(versions.map(entries));
  if (expected === undefined) return undefined;

  const [start = "", ...sides] = await Promise.all(
    versions.map(async (version) => rules.align?.(version, versions) ?? version.text),
  );
  const text = merge(withLastLineEnd(start), sides.map(withLastLineEnd), inOrder);
  if (text === undefined) return undefined;
  const result = await parseRecordFile(rules.format, text);
  const isSound = !result.problems.some(({ blocking }) => blocking) && isDeepStrictEqual(entries(result), expected);
  return isSound ? text : undefined;
}

function parse<Content>(format: RecordFormat<Content>, text: string): Promise<ParsedFile<Content>> {
  return parseRecordFile(format, text.replace(BOM, ""));
}

function withLastLineEnd(text: string): string {
  return text.endsWith("\n") ? text : text + (/\r?\n/.exec(text)?.[0] ?? "\n");
}

function mergeEntries([base, ours, theirs]: readonly Map<string, unknown>[]): Map<string, unknown> | undefined {
  const merged = new Map<string, unknown>();
  for (const key of new Set([...(ours?.keys() ?? []), ...(theirs?.keys() ?? [])])) {
    const [old, one, other] = [base?.get(key), ours?.get(key), theirs?.get(key)];
    const changed = [one, other].filter((value) => !isDeepStrictEqual(value, old));
    if (changed.length === 2 && !isDeepStrictEqual(one, other)) return undefined;
    const value = changed.length === 0 ? old : changed[0];
    if (value !== undefined) merged.set(key, value);
  }
  return merged;
}

/**
 * Indented lines belong to what stands above them. New rows, tasks and sections follow in the order of their ids. Those
 * with one id go by their text, which for a row starts with its time, so that either clone would write the same.
 */
function inOrder(one: string, other: string): number {
  const rank = (text: string): number =>
    /^[\r\n]*[ \t]/.test(text) ? -1 : numberOf(/(CP-|ADR-|Task |# Q)\d+/.exec(text)?.[0] ?? "");
  return rank(one) - rank(other) || (rank(one) > 0 ? Number(one > other) - Number(one < other) : 0);
}
