import { SaxesParser } from "saxes";
import { BatonError } from "../../../base/errors.js";
import { pace } from "../../../base/pace.js";

export interface TestCase {
  readonly suite: string;
  readonly name: string;
  outcome: "passed" | "failed" | "skipped";
  message: string;
  /** The body of its failure, which holds the stack. */
  trace: string;
}

const SLICE_CHARACTERS = 256 * 1024;
const TRACE_CHARACTERS = 64 * 1024;
/** Runners copy these from a test's output, although XML forbids them. */
const CONTROL_CHARACTER = /[\0-\x08\v\f\x0e-\x1f]/g;

/** Reads the test cases of a report in JUnit's XML, the one format that every runner can write. */
export async function readJUnitXml(xml: string): Promise<TestCase[]> {
  const cases: TestCase[] = [];
  const suites: string[] = [];
  let current: TestCase | undefined;
  let failing: TestCase | undefined;
  let depth = 0;

  const parser = new SaxesParser();
  // Runners let through what XML forbids, such as `]]>` in a message. The parser carries on past it.
  parser.on("error", () => {});
  parser.on("opentag", ({ name: tag, attributes: { name = "", classname = "", message = "" } }) => {
    depth++;
    if (tag === "testsuite") suites.push(name);
    if (tag === "testcase") {
      // Node calls every class "test", and nests its suites.
      const suite = classname === "test" || classname === "" ? suites.join(" > ") : classname;
      cases.push((current = { suite, name, outcome: "passed", message: "", trace: "" }));
    } else if (current !== undefined && tag === "skipped") {
      current.outcome = "skipped";
    } else if (current?.outcome === "passed" && (tag === "failure" || tag === "error")) {
      failing = Object.assign(current, { outcome: "failed", message });
    }
  });
  parser.on("closetag", ({ name: tag }) => {
    depth--;
    if (tag === "testsuite") suites.pop();
    if (tag === "testcase") current = undefined;
    if (tag === "failure" || tag === "error") failing = undefined;
  });
  const onText = (text: string): void => {
    if (failing !== undefined) failing.trace = (failing.trace + text).slice(0, TRACE_CHARACTERS);
  };
  parser.on("text", onText);
  parser.on("cdata", onText);

  for (let start = 0; start < xml.length; start += SLICE_CHARACTERS) {
    parser.write(xml.slice(start, start + SLICE_CHARACTERS).replaceAll(CONTROL_CHARACTER, ""));
    await pace();
  }
  if (depth === 0) return cases;
  throw new BatonError("CHECK_FAILED", "The runner's report breaks off.", "Run the tests with run_command to see why.");
}
