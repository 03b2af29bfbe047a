import * as z from "zod";
import { fitting } from "../../base/budget.js";
import { BatonError, invalid } from "../../base/errors.js";
import { count } from "../../base/wording.js";
import { showProblem } from "../../execution/code/diagnostics/problems.js";
import {
  fixEdits,
  fixesIn,
  formatEdits,
  importEdits,
  refactoringsIn,
} from "../../execution/code/refactor/file-actions.js";
import { applyRefactoring, planRefactoring, type Refactoring } from "../../execution/code/refactor/refactoring.js";
import { packageEdits, packageMeant } from "../../execution/code/refactor/rename-package.js";
import { checkIdentifier, renameEdits } from "../../execution/code/refactor/rename.js";
import type { CodeRequest } from "../../execution/code/servers/server.js";
import type { CodeSession } from "../../execution/code/servers/session.js";
import type { SourceFile } from "../../execution/code/sources/source.js";
import { withSymbol } from "../../execution/code/symbols/lookup.js";
import type { ChangeResult } from "../../files/changes/changes.js";
import { changeOptions } from "../arguments.js";
import { describeChange } from "../describe-change.js";
import { defineTool, OVERWRITES, type Reply } from "../tool.js";
import { target } from "./arguments.js";

const input = z.object({
  action: z.enum(["rename", "organize_imports", "format", "list_fixes", "apply_fix"]),
  ...target,
  endLine: z.int().min(1).optional().describe("With line, selects code to extract"),
  endColumn: z.int().min(1).optional().describe("Of the last character selected"),
  newName: z.string().optional(),
  fix: z.string().optional().describe("A title from list_fixes"),
  ...changeOptions,
});
type RefactorArguments = z.output<typeof input>;

function required(value: string | undefined, name: string, { action }: RefactorArguments): string {
  if (value !== undefined) return value;
  throw invalid(`The action ${action} needs ${name}.`, "Add it and call again.");
}

async function withFile<T>(
  request: CodeRequest,
  args: RefactorArguments,
  work: (session: CodeSession, source: SourceFile) => Promise<T>,
): Promise<T> {
  const { servers } = request;
  const path = await servers.parts.workspace.resolve(required(args.path, "path", args), "read");
  return servers.demandServerOf(path).use(request, async (session) => work(session, await session.read(path.relative)));
}

async function listFixes(request: CodeRequest, args: RefactorArguments): Promise<Reply> {
  const [all, offered] = await withFile(
    request,
    args,
    async (session, source) =>
      [await fixesIn(session, source, args.line), await refactoringsIn(session, source, args)] as const,
  );
  const refactorings = offered.map(({ title, target: code }) => ({ title, target: code }));
  const fixes = fitting(all.map(({ title, problem }) => ({ title, problem })));
  const lines = fixes.flatMap(({ title, problem }, index) => [
    ...(problem === fixes[index - 1]?.problem ? [] : [showProblem(problem)]),
    `- ${title}`,
  ]);
  const more = refactorings.flatMap(({ title, target: code }, index) => [
    ...(code === refactorings[index - 1]?.target ? [] : [`Refactorings of: ${code}`]),
    `- ${title}`,
  ]);
  const truncated = fixes.length < all.length;
  return {
    data: { fixes, refactorings, truncated },
    text: [
      count(all.length, "fix", "fixes"),
      ...lines,
      ...more,
      ...(args.line === undefined ? ["Refactorings, where the server has any, need a line."] : []),
    ].join("\n"),
    notes: [...(truncated ? ["Truncated. Give a line to see its fixes."] : []), ...request.notes],
  };
}

async function rename(request: CodeRequest, args: RefactorArguments): Promise<Refactoring> {
  const newName = checkIdentifier(args.newName);
  try {
    return await withSymbol(request, args, async (session, subject) =>
      planRefactoring(session, await renameEdits(session, subject, newName, args.force === true)),
    );
  } catch (error) {
    const meant = error instanceof BatonError && error.code === "NOT_FOUND" && (await packageMeant(request, args));
    if (!meant) throw error;
    return meant.server.use(request, async (session) =>
      planRefactoring(session, await packageEdits(session, meant.name, newName)),
    );
  }
}

function refactoringFor(request: CodeRequest, args: RefactorArguments): Promise<Refactoring> {
  if (args.action === "rename") return rename(request, args);
  const title = args.action === "apply_fix" ? required(args.fix, "fix", args) : undefined;
  return withFile(request, args, async (session, source) => {
    if (title !== undefined) return planRefactoring(session, await fixEdits(session, source, args, title));
    return planRefactoring(session, await (args.action === "format" ? formatEdits : importEdits)(session, source));
  });
}

export const refactor = defineTool({
  name: "refactor",
  title: "Refactor",
  description:
    "Has the compiler make a change, which is applied whole and can be undone. rename takes a symbol or a Java package, and newName, and " +
    "changes every use in the project. The other actions take the path of one file, and the fixes an optional line. " +
    "With a line, list_fixes also offers refactorings such as extract and inline, which apply_fix makes.",
  returns:
    "`changeId`, `files` and `diff`; or for `list_fixes`, `fixes`, each `{title, problem}`, and `refactorings`, each `{title, target}`.",
  needs: "builder",
  hints: OVERWRITES,
  input,
  async run(args, { call, changes, service }) {
    const request = service("languageServers").beginRequest(call);
    if (args.action === "list_fixes") return listFixes(request, args);
    // After a rename is applied, a repeat of the request would no longer find the symbol.
    const earlier = changes.recall<ChangeResult>(call);
    if (earlier !== undefined) return describeChange(earlier);
    const refactoring = await refactoringFor(request, args);
    const result = await changes.apply(call, { dryRun: args.dryRun, force: args.force }, async (draft) => {
      for (const note of request.notes) draft.note(note);
      await applyRefactoring(refactoring, draft, request.servers.parts.settings.strictEdits);
    });
    return describeChange(result);
  },
});
