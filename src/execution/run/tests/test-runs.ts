import { lstat } from "node:fs/promises";
import type { Call } from "../../../base/caller.js";
import { BatonError } from "../../../base/errors.js";
import { isWithin } from "../../../base/paths.js";
import { unlessMissing } from "../../../base/system-errors.js";
import { showName } from "../../../base/wording.js";
import type { Search } from "../../../files/search/search.js";
import type { CheckedPath } from "../../../files/workspace/checked-path.js";
import { notFound } from "../../../files/workspace/not-found.js";
import type { Workspace } from "../../../files/workspace/workspace.js";
import type { Git } from "../../../git/git.js";
import { makeScratch } from "../../sandbox/sandbox.js";
import type { Job } from "../jobs/job.js";
import type { Jobs } from "../jobs/jobs.js";
import { type ChosenTests, findAffected } from "./affected.js";
import { assess } from "./assess.js";
import type { CodeProject } from "./code-project.js";
import { withFallback } from "./fallback.js";
import { findCodeProject } from "./find-project.js";
import type { JavaSettings } from "./java/build.js";
import { javaBuilds, javaRunner } from "./java/java-runner.js";
import { contextFor, type Runner, RUNNER_NAMES, type RunnerName } from "./runner.js";
import { NODE_TEST } from "./runners/node-test.js";
import { PYTEST } from "./runners/pytest.js";
import { VITEST } from "./runners/vitest.js";

export interface TestRequest {
  readonly path: string;
  readonly name?: string;
  readonly affected: boolean;
  readonly coverage: boolean;
  readonly runner?: RunnerName;
  readonly timeoutSeconds: number;
}

export interface TestParts {
  readonly workspace: Workspace;
  readonly search: Search;
  readonly git: Git;
  readonly jobs: Jobs;
  readonly java: JavaSettings;
}

/** Chooses tests, and starts the job that runs them. */
export async function startTests(parts: TestParts, call: Call, request: TestRequest): Promise<Job> {
  const { search, git, jobs, java } = parts;
  const { affected, coverage, timeoutSeconds } = request;
  const name = request.name?.trim() || undefined;
  const workspace = parts.workspace.as(call.caller.principal);
  const path = await workspace.resolve(request.path, "read");
  if ((await unlessMissing(lstat(path.real))) === undefined) throw await notFound(workspace, path);

  const found = await findCodeProject(
    { workspace, search, java },
    call,
    path,
    request.runner ? [request.runner] : RUNNER_NAMES,
  );
  const { project } = found;
  const runners = [...javaBuilds(java).map((build) => javaRunner(build, java)), VITEST, NODE_TEST, PYTEST];
  const runnerNamed = (wanted: RunnerName): Runner => runners.find((one) => one.name === wanted) ?? NODE_TEST;
  const runner = runnerNamed(found.runner);
  const uncommitted = affected ? await uncommittedAround(git, call, project) : [];
  const changed = uncommitted.filter((file) => isWithin(project.folder.realRelative, file));
  const outside = uncommitted.filter((file) => !isWithin(project.folder.realRelative, file));
  const choice = affected ? await findAffected(project, runner.language, changed, outside) : {};
  const { files, explanation } = narrow(choice, path, project, runner);
  const selection = (name === undefined ? explanation : only(explanation, `named ${showName(name)}`)) ?? "All tests.";

  return jobs.start(call, {
    title: `tests of ${path.relative} with ${runner.name}`,
    cwd: project.folder,
    timeoutSeconds,
    work: (execute) =>
      withFallback(found, async (chosen, notes) => {
        const run = { project, runner: runnerNamed(chosen), selection, name, coverage, changed };
        const scratch = await makeScratch();
        try {
          const results = await run.runner.run(contextFor(project, scratch.folder, execute), { files, name }, coverage);
          const report = await assess(results, run);
          return { ...report, notes: [...notes, ...report.notes] };
        } finally {
          await scratch.remove();
        }
      }),
  });
}

/** The uncommitted files of the project's repository. */
async function uncommittedAround(git: Git, call: Call, { folder }: CodeProject): Promise<string[]> {
  const { files } = await (await git.open(call, { path: folder })).status();
  return files.flatMap(({ path, from }) => (from === undefined ? [path] : [path, from]));
}

function only(explanation: string | undefined, which: string): string {
  return explanation === undefined ? `The tests ${which}.` : `${explanation} Of those, the ones ${which}.`;
}

/** Keeps the tests below a path. A file that is named outright counts as a test, whatever it is called. */
function narrow(
  choice: ChosenTests,
  { realRelative: path }: CheckedPath,
  project: CodeProject,
  { language }: Runner,
): ChosenTests {
  if (isWithin(path, project.folder.realRelative)) return choice;
  const candidates =
    choice.files ?? project.files.filter((file) => language.isTest(file) || (file === path && language.isSource(file)));
  const files = candidates.filter((file) => isWithin(path, file));
  if (files.length > 0) return { files, explanation: only(choice.explanation, `in ${showName(path)}`) };
  throw new BatonError(
    "NOT_FOUND",
    `No tests ran: ${showName(path)} holds no ${choice.files === undefined ? "" : "affected "}test file.`,
    "path says where the tests are. To find those for code that you changed, pass only affected: true.",
  );
}
