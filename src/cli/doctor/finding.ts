import { BatonError, messageOf } from "../../base/errors.js";

/** `note` is something to know, such as an optional program that is missing. Only `fail` sets the exit code. */
export type DoctorFinding =
  | { readonly status: "ok"; readonly subject: string; readonly detail: string }
  | { readonly status: "note" | "fail"; readonly subject: string; readonly detail: string; readonly fix: string };

export const ok = (subject: string, detail: string): DoctorFinding => ({ status: "ok", subject, detail });
export const note = problem("note");
export const fail = problem("fail");

function problem(status: "note" | "fail"): (subject: string, detail: string, fix: string) => DoctorFinding {
  return (subject, detail, fix) => ({ status, subject, detail, fix });
}

/** @param fix For an error that brings no suggestion of its own. */
export function failure(subject: string, error: unknown, fix: string): DoctorFinding {
  if (!(error instanceof BatonError)) return fail(subject, reasonOf(error), fix);
  // Suggestions are written for agents, and here the owner is the reader.
  const direct = error.suggestion.replace(/^Ask the owner to (.)/, (_, first: string) => first.toUpperCase());
  return fail(subject, error.message.trimEnd(), direct);
}

/** `fetch` says only "fetch failed", and keeps the reason in the cause. */
export function reasonOf(error: unknown): string {
  const cause = error instanceof TypeError && error.cause !== undefined ? error.cause : error;
  return messageOf(cause instanceof AggregateError ? cause.errors[0] : cause).trim();
}
