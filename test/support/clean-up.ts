import { onTestFinished, TestRunner } from "vitest";

const atEndOfFile: (() => unknown)[] = [];

/** Runs at the end of the current test, or of the file when called from `beforeAll`. The last added runs first. */
export function cleanUp(step: () => unknown) {
  if (TestRunner.getCurrentTest()) onTestFinished(() => step() as Promise<void>);
  else atEndOfFile.unshift(step);
}

export async function cleanUpFile() {
  for (const step of atEndOfFile.splice(0)) await step();
}
