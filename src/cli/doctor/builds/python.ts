import { isAbsolute } from "node:path";
import { listSome } from "../../../base/wording.js";
import { captured, PYTHON } from "../../../execution/run/tests/dependency-rules.js";
import { pythonOf } from "../../../execution/run/tests/runners/pytest.js";
import { quoted } from "../../terminal.js";
import { type DoctorFinding, fail, note, ok } from "../finding.js";
import { type Build, causeIn, MAKE_VISIBLE, type Trial } from "./build.js";

const NO_TESTS_COLLECTED = 5;
const MISSING_MODULE = /ModuleNotFoundError: No module named '([\w.]+)'/g;

export async function checkPython({ project, attempt }: Build): Promise<DoctorFinding[]> {
  // A pyproject.toml may only configure some tools.
  if (!project.files.some((path) => PYTHON.isTest(path))) return [];
  const program = pythonOf(project);
  const python = (...args: string[]): Promise<Trial> =>
    attempt({ program, args, environment: { PYTHONDONTWRITEBYTECODE: "1" } });
  // The sandbox hides what `pip install --user` installs, and many systems refuse any other install outside a venv.
  const pip = (name: string): string =>
    isAbsolute(program)
      ? `Run \`${quoted(program)} -m pip install ${name}\`.`
      : `Make a .venv in the project, with \`${program} -m venv .venv\`, and install ${name} and the project into it.`;

  const runner = await python("-c", "import pytest; print(pytest.__version__)");
  if (runner.exitCode !== 0) {
    const fix = /No module named/.test(runner.output) ? pip("pytest") : `Install Python 3. ${MAKE_VISIBLE}`;
    return [fail("pytest", `It does not run: ${causeIn(runner)}`, fix)];
  }
  const canCover = (await python("-c", "import pytest_cov")).exitCode === 0;
  return [
    ok("pytest", `${causeIn(runner)} with ${program}`),
    judgeImports(await python("-m", "pytest", "--collect-only", "--quiet", "-p", "no:cacheprovider")),
    ...(canCover ? [] : [note("Python coverage", "It cannot be measured.", pip("pytest-cov"))]),
  ];
}

function judgeImports(collection: Trial): DoctorFinding {
  const subject = "Python packages";
  if (collection.exitCode === 0 || collection.exitCode === NO_TESTS_COLLECTED) {
    return ok(subject, "all that the tests import is found");
  }
  const missing = [...new Set(captured(collection.output, MISSING_MODULE))];
  if (missing.length === 0) {
    return note(subject, `The tests do not load: ${causeIn(collection, /(?<=^E ) +\w*Error.*/m)}`, "Try run_tests.");
  }
  const fix = "Install the project and its dependencies for that Python, as with `pip install -e .`.";
  return fail(subject, `The tests cannot import ${listSome(missing)}.`, fix);
}
