import type { Command } from "commander";
import { count } from "../../base/wording.js";
import type { DoctorFinding } from "../doctor/finding.js";
import { settingsOf } from "../open.js";
import { columns, print } from "../terminal.js";

export function addDoctor(program: Command): void {
  const doctor = program
    .command("doctor")
    .description("check programs, folders, disks, the store and addresses, and say how to fix what is wrong")
    .option("--json", "print the findings as JSON")
    .addHelpText("after", "\nIt is safe to run beside the server. The exit code is 1 when a check fails.")
    .action(async ({ json }: { json?: boolean }) => {
      const { examine } = await import("../doctor/examine.js");
      const findings = await examine(() => settingsOf(doctor));
      const failures = findings.filter(({ status }) => status === "fail").length;
      const verdict = failures === 0 ? "No check failed." : `${count(failures, "check")} failed.`;
      print(json ? JSON.stringify(findings, undefined, 2) : `${columns(findings.flatMap(rowsOf))}\n\n${verdict}`);
      if (failures > 0) process.exitCode = 1;
    });
}

function rowsOf(finding: DoctorFinding): string[][] {
  const [first = "", ...more] = finding.detail.split("\n");
  if (finding.status !== "ok") more.push(`Fix: ${finding.fix}`);
  const status = finding.status === "fail" ? "FAIL" : finding.status;
  return [[status, finding.subject, first], ...more.map((line) => ["", "", line])];
}
