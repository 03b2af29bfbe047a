import * as z from "zod";
import { LIMITS } from "../../base/limits.js";
import { count } from "../../base/wording.js";
import { diagnose, SEVERITIES, type Severity, showProblem } from "../../execution/code/diagnostics/problems.js";
import { cursor, flag, lowered, pathArgument } from "../arguments.js";
import { pageOf } from "../paging.js";
import { defineTool, READS } from "../tool.js";
import { filesMeant } from "./arguments.js";

export const diagnostics = defineTool({
  name: "diagnostics",
  title: "Compiler errors",
  description:
    "The compiler's errors and warnings for a file, a folder, the uncommitted files or, by default, the whole " +
    "project, as the files are now. Errors come first.",
  returns:
    "`diagnostics`, each `{path, line, column, severity, message, code?}`; `errors`, `warnings`, `checkedFiles`, " +
    "and `complete`, which is false when some files could not be checked.",
  needs: "reader",
  hints: READS,
  input: z.object({
    path: pathArgument.optional(),
    scope: z.enum(["project", "changed"]).default("project"),
    severity: z.enum(SEVERITIES).default("warning").describe("The mildest to list"),
    compile: flag.describe("Compile everything again"),
    reload: flag.describe("Import the build files again"),
    limit: z.int().min(1).default(100),
    cursor,
  }),
  async run({ cursor: from, limit, compile, reload, ...query }, context) {
    const servers = context.service("languageServers");
    const request = { ...servers.beginRequest(context.call), reload: reload && from === undefined };
    const paths = await filesMeant(servers, { path: query.path, changed: query.scope === "changed" }, context);
    const { problems, checked, unchecked } = await diagnose(request, paths, compile && from === undefined);
    const most = lowered("limit", limit, LIMITS.maxMatches);
    const listed = problems.filter(
      ({ severity }) => SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(query.severity),
    );
    const page = await pageOf(listed, { query, cursor: from, limit: most.value }, (items) => items);
    const amountOf = (wanted: Severity): number => problems.filter(({ severity }) => severity === wanted).length;
    const [errors, warnings] = [amountOf("error"), amountOf("warning")];
    const gap = unchecked > 0 ? ` Not checked: ${count(unchecked, "file")}.` : "";
    const headline = `${count(errors, "error")} and ${count(warnings, "warning")} in ${count(checked, "checked file")}.${gap}`;
    return page.reply({
      data: {
        diagnostics: page.items,
        errors,
        warnings,
        checkedFiles: checked,
        complete: unchecked === 0,
      },
      text: [headline, ...page.items.map(showProblem)].join("\n"),
      notes: [...most.notes, ...request.notes],
    });
  },
});
