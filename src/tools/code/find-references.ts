import * as z from "zod";
import { LIMITS } from "../../base/limits.js";
import { count, showName } from "../../base/wording.js";
import { implementationsOf } from "../../execution/code/hierarchy/types.js";
import { isTestFile } from "../../execution/code/impact.js";
import { explainUses, type Reference, usesOf } from "../../execution/code/references.js";
import { showSymbol, summarise } from "../../execution/code/symbols/describe.js";
import { withSymbol } from "../../execution/code/symbols/lookup.js";
import { cursor, lowered } from "../arguments.js";
import { pageOf } from "../paging.js";
import { defineTool, READS } from "../tool.js";
import { excludeTests, target } from "./arguments.js";

function linesOf(references: readonly Reference[]): string[] {
  return references.flatMap(({ path, line, column, access, within, text }, index) => [
    ...(path === references[index - 1]?.path ? [] : [showName(path)]),
    `${[`${line}:${column}`, access, within && `in ${showName(within)}`].filter(Boolean).join(" ")}: ${text}`,
  ]);
}

export const findReferences = defineTool({
  name: "find_references",
  title: "Find references",
  description:
    "Lists every use of one symbol across the project, telling reads from writes, and leaving out others of the " +
    'same name. With kind "implementations": the subtypes of a type, or what overrides a method.',
  returns: "`symbol`, `total`, and `references`, each `{path, line, column, text, within?, access?}`.",
  needs: "reader",
  hints: READS,
  input: z.object({
    ...target,
    kind: z.enum(["references", "implementations"]).default("references"),
    excludeTests,
    limit: z.int().min(1).default(50),
    cursor,
  }),
  async run({ cursor: from, limit, ...query }, { call, service }) {
    const request = service("languageServers").beginRequest(call);
    const most = lowered("limit", limit, LIMITS.maxMatches);
    return withSymbol(request, query, async (session, subject) => {
      const found = await (query.kind === "references" ? usesOf : implementationsOf)(session, subject);
      const all = found.filter(({ path }) => !(query.excludeTests && isTestFile(path)));
      if (all.length < found.length) request.notes.add(`Left out: ${found.length - all.length} in tests.`);
      const page = await pageOf(all, { query, cursor: from, limit: most.value }, (uses) =>
        explainUses(session, subject, uses),
      );
      const symbol = summarise(subject);
      const headline = `${count(all.length, query.kind.slice(0, -1))} of ${showSymbol(symbol)}`;
      return page.reply({
        data: { symbol, references: page.items },
        text: [headline, ...linesOf(page.items)].join("\n"),
        notes: [...most.notes, ...request.notes],
      });
    });
  },
});
