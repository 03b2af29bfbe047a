import * as z from "zod";
import { count, listSome, showName } from "../../base/wording.js";
import type { Job } from "../../execution/run/jobs/job.js";
import type { Excerpt } from "../../execution/run/jobs/output-log.js";
import type { ChangeResult } from "../../files/changes/changes.js";
import { decodeCursor, encodeCursor } from "../paging.js";
import type { Reply } from "../tool.js";
import { describeTests } from "./describe-tests.js";

/** Less than a page, since most of a build's output is of no use to a model. The rest can be asked for. */
const OVERVIEW_BYTES = 16_000;
const FILES_SHOWN = 50;

export function positionOf(job: Job, cursor: string | undefined): number {
  return cursor === undefined ? 0 : decodeCursor(cursor, job.id, z.int().min(0));
}

export function stateOf({ result }: Job): "running" | "exited" | "stopped" | "failed" {
  if (result === undefined) return "running";
  return result.stoppedFor !== undefined ? "stopped" : result.error === undefined ? "exited" : "failed";
}

function headline(job: Job): string {
  const { result, id, seconds } = job;
  if (result === undefined) return `${id} is still running after ${seconds} s.`;
  if (result.stoppedFor !== undefined) return `${id} ran for ${seconds} s. ${job.explainStop(result.stoppedFor)}`;
  return result.exitCode === null ? `${id} failed.` : `Exit code ${result.exitCode} after ${seconds} s.`;
}

export function describeFiles(change: ChangeResult | undefined): { data: object; lines: string[] } {
  if (change === undefined || change.changeId === null) return { data: {}, lines: [] };
  const { changeId, fileCount } = change;
  const files = change.files.slice(0, FILES_SHOWN);
  const names = listSome(
    files.map(({ action, path }) => `${action} ${showName(path)}`),
    FILES_SHOWN,
  );
  const rest = files.length < fileCount ? " See history for the rest." : "";
  return {
    data: { changeId, files, fileCount },
    lines: [`It changed ${count(fileCount, "file")}, as change ${changeId}: ${names}.${rest}`],
  };
}

/** A job's state with a stretch of its output. */
export function describeOutput(job: Job, { text, resumeAt }: Excerpt): Reply {
  const { id: processId, result } = job;
  const changed = describeFiles(result?.change);
  const next = resumeAt ?? (result === undefined ? job.output.size : undefined);
  const nextCursor = next === undefined ? undefined : encodeCursor(processId, next);
  const how = `processId "${processId}" and cursor "${nextCursor}"`;
  return {
    data: {
      processId,
      state: stateOf(job),
      exitCode: result?.exitCode ?? null,
      stoppedFor: result?.stoppedFor,
      seconds: job.seconds,
      output: text,
      ...(resumeAt !== undefined && { truncated: true }),
      nextCursor,
      ...changed.data,
    },
    text: [headline(job), ...changed.lines, ...(text === "" ? [] : ["", text.trimEnd()])].join("\n"),
    notes: [
      ...(resumeAt === undefined
        ? []
        : [`The output was cut. For the rest call process with action "output", ${how}.`]),
      ...(result === undefined ? [`It carries on. Call process with action "wait" or "stop", ${how}.`] : []),
      ...(result?.stoppedFor === "time"
        ? ["If it needs longer, raise timeoutSeconds. Only the owner can raise a script's."]
        : []),
      ...(result?.notes ?? []),
    ],
  };
}

/** The answer to whoever started or awaited a job: its test report, its failure, or else its output. */
export function describeJob(job: Job, from = 0): Reply {
  const { result } = job;
  if (result?.error !== undefined) throw result.error;
  if (result?.tests === undefined) return describeOutput(job, job.output.overview(from, OVERVIEW_BYTES));
  const { data, text, notes = [] } = describeTests(result.tests);
  const changed = describeFiles(result.change);
  return {
    data: { ...data, processId: job.id, state: stateOf(job), seconds: job.seconds, ...changed.data },
    text: [text, ...changed.lines, `The tool process has the runner's output, as ${job.id}.`].join("\n"),
    notes: [...notes, ...result.notes],
  };
}
