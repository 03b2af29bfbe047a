import { foldName } from "../../base/identity.js";
import { isDashboardSignature } from "../../base/labels.js";
import { type BlockNode, bulletOf, isBlank, type Markdown } from "../markdown/document.js";
import { escapeInline, unescapeInline } from "../markdown/escaping.js";
import { type Field, fieldsIn, labelFor, textOf, withValue } from "../markdown/fields.js";
import { Revision } from "../markdown/revision.js";
import {
  type DocSection,
  proseLines,
  proseOf,
  replaceBody,
  sectionsNamed,
  sectionsWhere,
} from "../markdown/sections.js";
import type { Directive } from "../views.js";
import type { RecordFormat } from "./format.js";
import type { Signature } from "./ids.js";
import { type QuestionChange, type QuestionItem, readQuestions, reviseQuestions } from "./questions.js";

export const EVERYONE = "everyone";

export interface DirectiveItem extends Directive {
  /** Whether a person wrote it, at the dashboard or in an editor. */
  readonly isPersonal: boolean;
  /** Absent for text that is addressed to nobody, which the tools never replace. */
  readonly section?: DocSection;
}

export interface DirectiveChange {
  readonly to: string;
  /** Empty text takes the directive away. */
  readonly text: string;
  /** For a person who takes one away: whose. */
  readonly from?: string | undefined;
}

export interface ProjectState {
  readonly goal: string | null;
  readonly phase: string | null;
  readonly directives: readonly DirectiveItem[];
  readonly questions: readonly QuestionItem[];
  readonly fields: readonly Field[];
  readonly sections: Readonly<Record<"goal" | "status" | "directives", DocSection | undefined>>;
}

export interface StateChange extends QuestionChange {
  readonly by: Signature;
  readonly activeTask: string;
  readonly goal?: string;
  readonly phase?: string;
  readonly directive?: DirectiveChange;
}

const FIELD_NAMES = ["goal", "current phase", "active task", "last updated by", "timestamp"];
const DIRECTIVE_HEADING = /^for\s(.{1,100}?):?(?:\s\(from\s(.{1,100}?)(,\s[\dTZ:-]+)?\))?$/i;

export const PROJECT_STATE: RecordFormat<ProjectState> = {
  file: "PROJECT_STATE.md",
  template: [
    "# Project State",
    "## Goal",
    "## Status",
    "- **Current Phase**: Planning\n- **Active Task**: None",
    "## Handoff Directives\n",
  ].join("\n\n"),
  read(doc, report) {
    const [goal] = sectionsNamed(doc, "goal");
    const [status] = sectionsNamed(doc, "status");
    const [directives] = sectionsNamed(doc, "handoff directives");
    const firstSection = doc.blocks.findIndex((block, index) => block.kind === "heading" && index > 0);
    const opening =
      doc.blocks[0]?.depth === 2 ? [] : doc.blocks.slice(0, firstSection === -1 ? undefined : firstSection);
    const fields = fieldsIn(doc, [...(status?.blocks ?? []), ...opening], FIELD_NAMES);
    const goalField = fields.find(({ name }) => name === "goal");
    const phase = fields.find(({ name }) => name === "current phase")?.value;
    return {
      goal: proseOf(doc, goal?.blocks ?? []) || (goalField && textOf(doc, goalField)) || goalInTitle(doc.blocks),
      phase: unescapeInline(phase ?? "") || null,
      directives: readDirectives(doc, directives?.blocks ?? []),
      questions: readQuestions(doc, report),
      fields,
      sections: { goal, status, directives },
    };
  },
};

function goalInTitle(blocks: readonly BlockNode[]): string | null {
  const title = blocks.find(({ kind }) => kind === "heading")?.title ?? "";
  return /^project\sstate\s?[:–—-]\s*(.+)/i.exec(title)?.[1] ?? null;
}

function readDirectives(doc: Markdown, blocks: readonly BlockNode[]): ProjectState["directives"] {
  const sections = sectionsWhere(blocks, ({ title }) => DIRECTIVE_HEADING.test(title));
  const addressed = sections.map((section) => {
    const [, to = EVERYONE, from = null, time] = DIRECTIVE_HEADING.exec(section.heading.title) ?? [];
    // The tools always sign with a time.
    const isPersonal = time === undefined || isDashboardSignature(from);
    return { to, from, text: proseOf(doc, section.blocks), isPersonal, section };
  });
  const taken = new Set(sections.flatMap((section) => [section.heading, ...section.blocks]));
  const rest = blocks.filter((block) => !taken.has(block));
  const general = proseOf(doc, rest);
  return general === "" ? addressed : [{ to: EVERYONE, from: null, text: general, isPersonal: true }, ...addressed];
}

export async function reviseState(doc: Markdown, state: ProjectState, change: StateChange): Promise<string> {
  const revision = new Revision(doc);
  if (change.goal !== undefined && change.goal !== state.goal) await setGoal(revision, state, change.goal);
  setFields(revision, state, {
    "Current Phase": change.phase,
    "Active Task": change.activeTask,
    "Last Updated By": change.by.author,
    Timestamp: change.by.time,
  });
  if (change.directive !== undefined) await setDirective(revision, state, change.directive, change.by);
  reviseQuestions(revision, state.sections.directives, change, change.by);
  return revision.toText();
}

/** The directive that a change replaces. An agent replaces only an agent's, and a person withdraws either kind. */
export function replacedDirective(
  state: ProjectState,
  change: DirectiveChange,
  author: string,
): DirectiveItem | undefined {
  const addressed = state.directives.filter(({ section, to }) => section && foldName(to) === foldName(change.to));
  const isPerson = isDashboardSignature(author);
  const ofKind = addressed.find(({ isPersonal }) => isPersonal === isPerson);
  if (!isPerson || change.text !== "") return ofKind;
  return change.from === undefined ? (ofKind ?? addressed[0]) : addressed.find(({ from }) => from === change.from);
}

async function setGoal(revision: Revision, { sections, fields }: ProjectState, goal: string): Promise<void> {
  const body = await proseLines(goal);
  // With no other goal, the one in the title would count again.
  const title =
    goal === "" && goalInTitle(revision.doc.blocks) && revision.doc.blocks.find(({ kind }) => kind === "heading");
  if (title) revision.replace(title, [`${"#".repeat(title.depth)} Project State`]);
  if (sections.goal !== undefined) return replaceBody(revision, sections.goal, body);
  const field = fields.find(({ name }) => name === "goal");
  if (field !== undefined) return revision.replace(field, [withValue(field, escapeInline(goal))]);
  const below = sections.status?.heading;
  if (below?.depth !== 2) return revision.append(["## Goal", "", ...body]);
  revision.replaceApart({ start: below.start, end: below.start }, ["## Goal", "", ...body]);
}

function setFields(revision: Revision, state: ProjectState, values: Record<string, string | undefined>): void {
  const { status } = state.sections;
  const last = state.fields.findLast(({ start }) => status !== undefined && start >= status.start)?.item;
  const bullet = bulletOf(revision.doc.lines[last?.start ?? -1] ?? "- ");
  const added: string[] = [];
  for (const [name, value] of Object.entries(values)) {
    if (value === undefined) continue;
    const field = state.fields.find((known) => known.name === name.toLowerCase());
    if (field === undefined) added.push(labelFor(bullet, name) + escapeInline(value));
    else revision.replaceLine(field.start, withValue(field, escapeInline(value)));
  }
  if (added.length === 0) return;
  if (status === undefined) revision.append(["## Status", "", ...added]);
  else if (last === undefined) revision.replaceApart({ start: status.end, end: status.end }, added);
  else revision.insert(last.end, added);
}

async function setDirective(
  revision: Revision,
  state: ProjectState,
  change: DirectiveChange,
  by: Signature,
): Promise<void> {
  const { to, text } = change;
  const parent = state.sections.directives;
  const old = replacedDirective(state, change, by.author)?.section;
  const depth = old?.heading.depth ?? Math.min(6, Math.max(3, (parent?.heading.depth ?? 2) + 1));
  const lines = [`${"#".repeat(depth)} For ${to} (from ${by.author}, ${by.time})`, "", ...(await proseLines(text))];
  if (old !== undefined) {
    const { start } = old.heading;
    const withGap = isBlank(revision.doc.lines[start - 1]) ? start - 1 : start;
    if (text === "") revision.replace({ start: withGap, end: old.end }, []);
    else revision.replaceApart({ start, end: old.end }, lines);
  } else if (text !== "") {
    if (parent === undefined) revision.append(["## Handoff Directives", "", ...lines]);
    else revision.replaceApart({ start: parent.end, end: parent.end }, lines);
  }
}
