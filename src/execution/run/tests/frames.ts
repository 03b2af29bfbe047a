import { groupBy } from "../../../base/collections.js";
import { baseOf } from "../../../base/paths.js";
import type { CodeProject } from "./code-project.js";
import { JAVA } from "./dependency-rules.js";
import type { TraceFrame } from "./report.js";

const MOST_FRAMES = 8;
const LONGEST_LINE = 1_000;

const JVM = /^at (?:\S*\/)?(?<method>[^\s(/]+)\((?<file>[^():]+):(?<line>\d+)\)$/;
const V8 = /^at (?:async )?(?:(?<name>.+?) \()?(?<file>[^(].*?):(?<line>\d+):\d+\)?(?: \{)?$/;
const VITEST = /^❯ (?:(?<name>\S+) )?(?<file>.+):(?<line>\d+):\d+$/;
const PYTEST = /^(?<file>.+\.py):(?<line>\d+): in (?<name>.+)$/;

/** The project's sources that a JVM knows by package and file name, such as `shop/Price.java`. */
export function jvmSources(project: CodeProject): (packagePath: string) => string | undefined {
  const sources = project.files.filter((file) => JAVA.isSource(file));
  const byName = groupBy(sources, baseOf);
  return (packagePath) => byName.get(baseOf(packagePath))?.find((path) => `/${path}`.endsWith(`/${packagePath}`));
}

/** Makes a reader of stack traces, which keeps the frames that lie in the project. */
export function frameReader(project: CodeProject): (trace: string) => TraceFrame[] {
  const sourceOf = jvmSources(project);

  function frameOf(text: string): TraceFrame | undefined {
    const match = JVM.exec(text) ?? V8.exec(text) ?? VITEST.exec(text) ?? PYTEST.exec(text);
    const { method, file = "", line, name } = match?.groups ?? {};
    if (line === undefined) return undefined;
    const parts = method?.split(".");
    const path = parts
      ? sourceOf([...parts.slice(0, -2), file].join("/"))
      : // vitest leaves it open whether a space ends a function's name or is part of the path.
        (project.fileAt(file) ?? project.fileAt(`${name} ${file}`));
    return path === undefined ? undefined : { path, line: Number(line), function: parts?.slice(-2).join(".") ?? name };
  }

  return (trace) => {
    const lines = trace.split("\n").flatMap((line) => (line.length > LONGEST_LINE ? [] : [line.trim()]));
    // Python prints the outermost frame first.
    if (lines.some((line) => PYTEST.test(line))) lines.reverse();
    const frames = lines.flatMap((line) => frameOf(line) ?? []);
    return [...new Map(frames.map((frame) => [`${frame.path}:${frame.line}`, frame])).values()].slice(0, MOST_FRAMES);
  };
}
