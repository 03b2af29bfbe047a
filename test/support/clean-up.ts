import { onTestFinished, TestRunner } from "vitest";

const lastSteps: (() => unknown)[] = [];

/** Files share their modules, so a module's own `afterAll` would run only for the first file that imports it. */
export function atEndOfFile(step: () => unknown) {
  lastSteps.unshift(step);
}

/** Runs at the end of the current test, or of the file when called from `beforeAll`. The last added runs first. */
export function cleanUp(step: () => unknown) {
  if (TestRunner.getCurrentTest()) onTestFinished(() => step() as Promise<void>);
  else atEndOfFile(step);
}

export async function cleanUpFile() {
  for (const step of lastSteps.splice(0)) await step();
}
