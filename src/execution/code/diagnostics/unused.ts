import { groupBy } from "../../../base/collections.js";
import { usesOf } from "../references.js";
import type { CodeRequest } from "../servers/server.js";
import type { CodeSession } from "../servers/session.js";
import { filesMentioning, wordsIn } from "../sources/mentions.js";
import { declarationsIn, isLocal } from "../symbols/declarations.js";
import type { CodeProblem } from "./problems.js";

/** The problems that mark unused code. Where a server judges each file alone, names that other files use are left out. */
export async function unusedAmong(request: CodeRequest, problems: readonly CodeProblem[]): Promise<CodeProblem[]> {
  const unused: CodeProblem[] = [];
  for (const [server, own] of groupBy(
    problems.filter((problem) => problem.unused),
    ({ path }) => request.servers.serverOf(path),
  )) {
    if (server?.language.importsFrom === undefined) {
      unused.push(...own);
      continue;
    }
    await server.use(request, async (session) => {
      for (const [index, problem] of own.entries()) {
        if (session.isOutOfTime)
          return void session.notes.add(
            `Time ran out, so ${own.length - index} more that may be unused are left out. Ask by folder.`,
          );
        if (!(await isUsedElsewhere(session, problem))) unused.push(problem);
      }
    });
  }
  return unused;
}

async function isUsedElsewhere(session: CodeSession, { path, line, column }: CodeProblem): Promise<boolean> {
  const source = await session.read(path);
  const { start, end } = source.lineSpan(line);
  const word = [...wordsIn(source.text, start, end)].find(
    ({ offset }) => source.toCaller(source.positionAt(offset)).column === column,
  );
  if (word === undefined) return false;
  const declared = (await declarationsIn(session, source)).find(
    ({ anchor }) => source.offsetAt(anchor.position) === word.offset,
  );
  if (declared !== undefined) {
    if (isLocal(declared)) return false;
    await session.loadUsesOf(word.name);
    return (await usesOf(session, declared)).some((use) => use.path !== path);
  }
  // The references of an imported name are those of the original, by whatever route it is reached.
  const others = (await filesMentioning(session.parts, word.name, session.signal)).filter(
    (other) => other !== path && session.fingerprints.has(other),
  );
  return (await session.readAll(others)).some((other) => session.language.importsFrom?.(other, path, word.name));
}
