import * as z from "zod";
import { Budget } from "../../base/budget.js";
import { LIMITS } from "../../base/limits.js";
import { count, showName } from "../../base/wording.js";
import { diagnose, showProblem } from "../../execution/code/diagnostics/problems.js";
import { unusedAmong } from "../../execution/code/diagnostics/unused.js";
import { type AffectedSymbol, exposedBy, type Impact, impactOf, isTestFile } from "../../execution/code/impact.js";
import type { CodeRequest } from "../../execution/code/servers/server.js";
import { gather } from "../../execution/code/servers/servers.js";
import { byPosition } from "../../execution/code/sources/source.js";
import { showSymbol } from "../../execution/code/symbols/describe.js";
import { withSymbol } from "../../execution/code/symbols/lookup.js";
import { cursor, lowered } from "../arguments.js";
import { pageOf } from "../paging.js";
import { defineTool, READS, type Reply, type ToolContext } from "../tool.js";
import { filesMeant, target } from "./arguments.js";

const input = z.object({ analysis: z.enum(["unused", "impact"]), ...target, depth: z.int().min(1).default(4), cursor });
type AnalyzeArguments = z.output<typeof input>;

async function unused(
  request: CodeRequest,
  { path, cursor: from }: AnalyzeArguments,
  context: ToolContext,
): Promise<Reply> {
  const diagnosis = await diagnose(request, await filesMeant(request.servers, { path, changed: false }, context));
  const all = (await unusedAmong(request, diagnosis.problems)).sort(byPosition);
  const page = await pageOf(all, { query: { path }, cursor: from, limit: LIMITS.maxMatches }, (items) => items);
  const headline = `${count(all.length, "unused import or declaration", "unused imports and declarations")} in ${count(diagnosis.checked, "checked file")}.`;
  return page.reply({
    data: { unused: page.items, checkedFiles: diagnosis.checked, complete: diagnosis.unchecked === 0 },
    text: [headline, ...page.items.map(showProblem)].join("\n"),
    notes: [...request.notes],
  });
}

async function impactsOf(request: CodeRequest, args: AnalyzeArguments, context: ToolContext): Promise<Impact[]> {
  const { servers } = request;
  const { value: depth, notes } = lowered("depth", args.depth, LIMITS.codeHierarchyDepth);
  for (const note of notes) request.notes.add(note);
  if (args.symbol !== undefined || args.line !== undefined) {
    return [await withSymbol(request, args, (session, subject) => impactOf(session, [subject], depth))];
  }
  const groups = servers.group(
    await filesMeant(servers, { path: args.path, changed: args.path === undefined }, context),
  );
  if (groups.size === 0)
    request.notes.add(`No source file ${args.path === undefined ? "has uncommitted changes" : "is there"}.`);
  const questions = [...groups].map(([server, paths]) =>
    server.use(request, async (session) => {
      const impact = await impactOf(session, await exposedBy(session, paths), depth);
      return { ...impact, files: [...impact.files, ...paths.filter(isTestFile)] };
    }),
  );
  return (await gather(request, questions)).answers;
}

function describeImpacts(impacts: readonly Impact[], request: CodeRequest): Reply {
  const budget = new Budget();
  let truncated = impacts.some((impact) => impact.truncated);
  const fit = <Item>(items: readonly Item[]): Item[] => {
    const kept = items.filter((item) => budget.take(item));
    truncated ||= kept.length < items.length;
    return kept;
  };
  const all = [...new Set(impacts.flatMap((impact) => impact.files))].sort();
  const testFiles = fit(all.filter(isTestFile));
  const files = fit(all.filter((path) => !isTestFile(path)));
  const tests = fit(impacts.flatMap((impact) => impact.tests));
  const affected = fit(impacts.flatMap((impact) => impact.affected));
  const show = (symbol: AffectedSymbol): string => `- ${showSymbol(symbol)} (distance ${symbol.distance})`;
  const text = [
    `Affects ${count(affected.length, "symbol")} in ${count(files.length, "file")}: ${files.map(showName).join(", ")}`,
    ...affected.map(show),
    `Reached by ${count(testFiles.length, "test file")}: ${testFiles.map(showName).join(", ")}`,
    ...tests.map(show),
  ];
  const notes = [
    ...(truncated ? ["Truncated: more is affected. Ask about fewer symbols, or with less depth."] : []),
    "Only uses that the compiler sees are followed: none by reflection, by configuration or from another language.",
  ];
  return {
    data: { affected, files, tests, testFiles, truncated },
    text: text.join("\n"),
    notes: [...notes, ...request.notes],
  };
}

export const analyzeCode = defineTool({
  name: "analyze_code",
  title: "Analyze code",
  description:
    "unused lists unused imports and private code, in a path or everywhere. impact lists what a change would " +
    "affect and the tests that reach it: of a symbol, of a path, or by default of the uncommitted files.",
  returns:
    "`unused`, each as in `diagnostics`; or `affected` and `tests`, each a symbol with its `distance`, with their " +
    "`files` and `testFiles`.",
  needs: "reader",
  hints: READS,
  input,
  async run(args, context) {
    const request = context.service("languageServers").beginRequest(context.call);
    if (args.analysis === "unused") return unused(request, args, context);
    return describeImpacts(await impactsOf(request, args, context), request);
  },
});
