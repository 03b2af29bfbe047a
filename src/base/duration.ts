import { DAY, HOUR, MINUTE, SECOND } from "./clock.js";
import { invalid } from "./errors.js";

const UNITS: Readonly<Record<string, number>> = { s: SECOND, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY, y: 365 * DAY };
const ISO_TIME = /^\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?$/;

/** The milliseconds in a span such as `20m`, or undefined for any other text. */
export function duration(text: string): number | undefined {
  const [, amount, unit = ""] = /^([1-9]\d{0,4}) ?([a-z])$/.exec(text) ?? [];
  const milliseconds = Number(amount) * (UNITS[unit] ?? NaN);
  return Number.isNaN(milliseconds) ? undefined : milliseconds;
}

/** The time that a `since` argument means: an ISO time, or a span back from now. */
export function startTime(since: string, now: number): number {
  const time = ISO_TIME.test(since) ? Date.parse(since) : now - (duration(since) ?? NaN);
  if (!Number.isNaN(time)) return time;
  throw invalid(
    "since is neither a time nor a span.",
    "Give a time such as 2030-01-31T14:00:00Z, or a number and s, m, h, d or w, such as 20m.",
  );
}

/** `45s`, `3m05s` or `1h20m`. */
export function describeSpan(milliseconds: number): string {
  const seconds = Math.round(milliseconds / SECOND);
  if (seconds < 60) return `${seconds}s`;
  const [amount, units] = seconds < 3_600 ? [seconds, "ms"] : [Math.floor(seconds / 60), "hm"];
  const rest = amount % 60 === 0 ? "" : `${String(amount % 60).padStart(2, "0")}${units.charAt(1)}`;
  return `${Math.floor(amount / 60)}${units.charAt(0)}${rest}`;
}
