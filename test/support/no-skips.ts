import type { Reporter, TestModule } from "vitest/node";

/** Fails a run in which any test was skipped. CI installs every optional program, so there a skip hides something. */
export default class NoSkips implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]) {
    for (const test of modules.flatMap((module) => Array.from(module.children.allTests("skipped")))) {
      const result = test.result();
      console.error(
        `Skipped, which CI does not allow: ${test.fullName} ${"note" in result ? (result.note ?? "") : ""}`,
      );
      process.exitCode = 1;
    }
  }
}
