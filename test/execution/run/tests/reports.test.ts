import { expect, test } from "vitest";
import { readJUnitXml } from "../../../../src/execution/run/tests/junit-xml.js";
import { readLcov } from "../../../../src/execution/run/tests/lcov.js";

const REPORT = `\ufeff<?xml version="1.0"?>\r
<testsuite name="s" tests="99">\r
  <testcase classname="A" name="flaky"><flakyFailure message="once"/><system-out>\x1b[31m<![CDATA[<failure/>]]></system-out></testcase>\r
  <testcase classname="A" name="broken"><error message="a &lt; b">first ]]> <![CDATA[second]]></error></testcase>\r
  <testcase classname="A" name="later"><skipped/></testcase>\r
</testsuite>`;

test("a report is judged by its cases, whatever they printed", async () => {
  expect(await readJUnitXml(REPORT)).toMatchObject([
    { name: "flaky", outcome: "passed" },
    { name: "broken", outcome: "failed", message: "a < b", trace: "first ]]> second" },
    { name: "later", outcome: "skipped" },
  ]);
});

test("a report that breaks off is an error, since the failures may be in the missing part", async () => {
  await expect(readJUnitXml(REPORT.slice(0, REPORT.indexOf('<testcase classname="A" name="broken"')))).rejects.toThrow(
    "breaks off",
  );
});

test("lcov records of one file add up, and a range runs over lines with no code", async () => {
  const lcov = [
    "SF:a.js DA:1,1 DA:2,0 DA:5,0 DA:6,0 DA:9,0 BRDA:1,0,0,1 BRDA:1,0,1,- end_of_record",
    "SF:a.js DA:1,0 DA:6,3 end_of_record",
    "SF:library.js DA:1,0 end_of_record",
  ].join(" ");
  const { lines, files } = await readLcov(lcov.replaceAll(" ", "\r\n"), (file) => (file === "a.js" ? file : undefined));
  expect(lines).toEqual({ covered: 2, total: 5 });
  expect(files).toMatchObject([{ uncovered: "2-5, 9", partial: "1", branches: { covered: 1, total: 2 } }]);
});
