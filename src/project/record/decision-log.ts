import type { Markdown } from "../markdown/document.js";
import { escapeInline, unescapeInline } from "../markdown/escaping.js";
import { fieldsIn, labelFor, textField, textOf } from "../markdown/fields.js";
import { Revision } from "../markdown/revision.js";
import { type DocSection, proseOf, sectionsWhere } from "../markdown/sections.js";
import type { Decision } from "../views.js";
import type { RecordFormat } from "./format.js";
import { serialId, type Signature } from "./ids.js";

export interface DecisionLog {
  readonly decisions: readonly Decision[];
  readonly sections: ReadonlyMap<string, DocSection>;
}

export interface NewDecision extends Omit<Decision, "supersededBy" | "recorded"> {
  readonly supersedes: string | undefined;
  readonly by: Signature;
}

const HEADING = /^[*_[]{0,2}ADR[-‑ ]?(\d{1,9})[*_\]]{0,2}\s?[:.–—-]?\s*/i;
const FIELD_NAMES = ["context", "decision", "consequences", "supersedes", "superseded by", "recorded", "status"];

function decisionIdIn(text: string): string | undefined {
  const digits = /\bADR[-‑ ]?(\d{1,9})/i.exec(text)?.[1];
  return digits === undefined ? undefined : serialId("ADR", Number(digits));
}

export const DECISIONS: RecordFormat<DecisionLog> = {
  file: "DECISIONS.md",
  template: "# Decisions\n\n## Decision Record\n",
  read(doc, report) {
    const decisions: Decision[] = [];
    const sections = new Map<string, DocSection>();
    const shared = new Set<string>();
    const successors = new Map<string | undefined, string>();
    for (const section of sectionsWhere(doc.blocks, ({ title }) => HEADING.test(title))) {
      const { title, start } = section.heading;
      const id = serialId("ADR", Number(HEADING.exec(title)?.[1]));
      if (sections.delete(id)) {
        shared.add(id);
        report(start, `${id} is also the id of an earlier decision. Give one of them an unused number.`);
      }
      sections.set(id, section);
      const fields = fieldsIn(doc, section.blocks, FIELD_NAMES);
      const text = (name: string): string => {
        const field = fields.find((known) => known.name === name);
        return field === undefined ? "" : textOf(doc, field);
      };
      successors.set(decisionIdIn(text("supersedes")), id);
      const [time, author = null] = text("recorded").split(/ by (.*)/);
      decisions.push({
        id,
        title: unescapeInline(title.replace(HEADING, "").replace(/\\#$/, "#")),
        context: text("context"),
        decision: text("decision") || proseOf(doc, section.blocks),
        consequences: text("consequences"),
        supersededBy: decisionIdIn(text("superseded by")) ?? null,
        recorded: time ? { time, author } : undefined,
      });
    }
    // Where two decisions have one id, only their own "Superseded by" says which was meant.
    for (const id of shared) successors.delete(id);
    return {
      decisions: decisions.map((one) => ({ ...one, supersededBy: one.supersededBy ?? successors.get(one.id) ?? null })),
      sections,
    };
  },
};

export function addDecision(doc: Markdown, { sections }: DecisionLog, decision: NewDecision): string {
  const revision = new Revision(doc);
  const superseded = sections.get(decision.supersedes ?? "");
  if (superseded !== undefined) {
    const line = labelFor("- ", "Superseded by") + decision.id;
    const first = superseded.blocks[0];
    if (first?.kind === "item" && doc.lines[first.start]?.startsWith("- ")) revision.insert(first.start, [line]);
    else revision.replaceApart({ start: superseded.start, end: superseded.start }, [line]);
  }

  const last = [...sections.values()].at(-1);
  const fields = Object.entries({
    Context: decision.context,
    Decision: decision.decision,
    Consequences: decision.consequences,
    Supersedes: decision.supersedes ?? "",
    Recorded: `${decision.by.time} by ${decision.by.author}`,
  });
  const lines = [
    // Markdown drops a heading's closing #.
    `${"#".repeat(last?.heading.depth ?? 3)} ${decision.id}: ${escapeInline(decision.title).replace(/#$/, "\\#")}`,
    "",
    ...fields.flatMap(([name, text]) => (text === "" ? [] : textField(labelFor("- ", name), text))),
  ];
  if (last === undefined) revision.append(lines);
  else revision.replaceApart({ start: last.end, end: last.end }, lines);
  return revision.toText();
}
