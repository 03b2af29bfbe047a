import type { Visit } from "../servers/server.js";
import { gather, type LanguageServers } from "../servers/servers.js";
import { bySpot } from "../sources/source.js";
import { check, SEVERITIES, type Verdict } from "./problems.js";

/** Has each server check its share of some files. The gravest problems come first. */
export async function verdictOn(
  servers: LanguageServers,
  visit: Visit,
  paths: readonly string[],
  everything = false,
): Promise<Verdict> {
  const { until } = visit;
  const groups = servers.group(paths);
  const sourceCount = [...groups.values()].flat().length;
  for (const server of servers.all) {
    // A changed build file is reason enough to hear from a server that is at work.
    const hasBuildFile = server.instance !== undefined && paths.some((path) => server.language.isBuildFile(path));
    if (hasBuildFile && !groups.has(server)) groups.set(server, []);
  }
  const questions = [...groups].map(([server, sources]) =>
    server.use(visit, async (session) => {
      const verdict = await check(session, sources, { everything, until });
      if (session.dialect.compile === undefined) return verdict;
      const ofBuild = await check(
        session,
        paths.filter((path) => server.language.isBuildFile(path)),
        { until },
      );
      return { ...verdict, problems: [...ofBuild.problems, ...verdict.problems] };
    }),
  );
  const { answers } = await gather(visit, questions);
  const problems = answers.flatMap((answer) => answer.problems);
  problems.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || bySpot(a, b));
  const checked = answers.reduce((sum, answer) => sum + answer.checked, 0);
  return { problems, checked, unchecked: sourceCount - checked };
}
