import { SECOND } from "../../base/clock.js";
import { remark } from "../terminal.js";

const REPORT_EVERY_MS = 3 * SECOND;

/** Names a step, and says every few seconds how far it has come. Whole lines suit a log as well as a terminal. */
export async function withProgress<T>(
  title: string,
  work: (report: (state: string) => void) => Promise<T>,
): Promise<T> {
  const began = performance.now();
  let state = "";
  remark(title);
  const show = (): void => remark(`  ${Math.round((performance.now() - began) / SECOND)} s  ${state}`.trimEnd());
  const timer = setInterval(show, REPORT_EVERY_MS);
  try {
    return await work((latest) => (state = latest));
  } finally {
    clearInterval(timer);
  }
}
