import type { CallRecord } from "../../base/audit-event.js";
import { type Principal, type Role, signatureOf } from "../../base/caller.js";

/** One line of `calls-*.jsonl`. */
export interface CallEntry {
  /** When the call began, in ISO 8601. Lines are in the order in which calls ended. */
  readonly time: string;
  readonly principal: string;
  readonly role: Role;
  /** The caller's label, or with none the principal's name. */
  readonly agent: string;
  /** Absent for the first project. */
  readonly project?: string;
  readonly tool: string;
  readonly paths: readonly string[];
  readonly outcome: CallRecord["outcome"];
  readonly durationMs: number;
  readonly replyBytes: number;
  readonly changeId?: string;
}

/** A request that was turned away before any tool ran. */
export interface RefusedRequest {
  readonly status: number;
  readonly reason: string;
  readonly route: string;
  readonly address: string | undefined;
  readonly principal: Principal | undefined;
}

/** One line of `refusals-*.jsonl`. */
export interface RefusalEntry {
  readonly time: string;
  readonly status: number;
  readonly reason: string;
  readonly route: string;
  readonly address?: string;
  readonly principal?: string;
}

/** Stands for lines that were not written, in any kind of file. */
export interface OmissionEntry {
  readonly time: string;
  readonly omitted: number;
}

export const isoTime = (time: number): string => new Date(time).toISOString();

/** Fields are picked one by one, so that a field which is later added to CallRecord is not stored by accident. */
export function callEntry(record: CallRecord): CallEntry {
  const { caller, project, tool, paths, outcome, replyBytes, changeId } = record;
  return {
    time: isoTime(record.time),
    principal: caller.principal.name,
    role: caller.principal.role,
    agent: signatureOf(caller),
    project,
    tool,
    paths,
    outcome,
    durationMs: Math.round(record.durationMs * 100) / 100,
    replyBytes,
    changeId,
  };
}

export function refusalEntry(
  time: number,
  { status, reason, route, address, principal }: RefusedRequest,
): RefusalEntry {
  return {
    time: isoTime(time),
    status,
    reason: reason.slice(0, 300),
    // Clients that cannot set a header are apt to put their token in the path, as in /mcp/TOKEN.
    route: /^\/(mcp|metrics|oauth|dashboard|\.well-known)(?=\/|$)/i.exec(route)?.[0] ?? "other",
    address: address?.slice(0, 64),
    principal: principal?.name,
  };
}

/** Undefined for an omission, and for a line that a crash cut short. */
export function parseCall(line: string): CallEntry | undefined {
  try {
    const entry = JSON.parse(line) as CallEntry;
    return typeof entry.tool === "string" ? entry : undefined;
  } catch {
    return undefined;
  }
}
