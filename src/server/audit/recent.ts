import { foldName } from "../../base/identity.js";
import { filterFor, literalPartsOf } from "../../files/workspace/filter.js";
import { type CallEntry, parseCall } from "./entries.js";
import type { Segments } from "./segments.js";

/** A position is a file's number times this, plus an offset in that file. */
const SEGMENT_SPAN = 2 ** 28;
const MOST_CALLS = 1_000;
const FAILURE = /"outcome":"(?!ok")/;

export interface RecentQuery {
  /** Only calls past this position. To follow the calls live, pass the `position` of the last answer. */
  readonly after?: number;
  /** Only calls before this one. To page back, pass the `position` of the oldest call so far. */
  readonly before?: number;
  /** Only calls that began at this time or later. */
  readonly since?: number;
  /** What a person typed, for `filterFor`. It is looked for in the label and the principal. */
  readonly agent?: string;
  /** Only the calls in these projects, by their labels. */
  readonly projects?: readonly (string | undefined)[];
  /** One tool, or any of several. */
  readonly tool?: string | readonly string[];
  /** `ok`, an error code, or `error` for any of the codes. */
  readonly outcome?: string;
  /** 100 by default, and at most 1,000. */
  readonly limit?: number;
}

export interface RecentCall extends CallEntry {
  /** Unique, and larger for each later call. */
  readonly position: number;
}

export interface RecentCalls {
  /** The newest first. */
  readonly calls: readonly RecentCall[];
  /** The newest line that was looked at, whether or not it matched. */
  readonly position: number;
  /** Whether the limit left out older calls that match. */
  readonly truncated: boolean;
}

export async function recentCalls(segments: Segments, query: RecentQuery): Promise<RecentCalls> {
  const { after = 0, before = Infinity } = query;
  const limit = Math.min(query.limit ?? 100, MOST_CALLS);
  const mayMatch = prefilterFor(query);
  const matches = matcherOf(query);
  const calls: RecentCall[] = [];
  let position = after;
  for (const number of await segments.numbers()) {
    const base = number * SEGMENT_SPAN;
    if (base + SEGMENT_SPAN <= after) break;
    const range = { from: Math.max(0, after - base), until: before - 1 - base, mayMatch };
    for await (const lines of segments.linesBackwards(number, range)) {
      for (const { text, end } of lines) {
        position = Math.max(position, base + end);
        const entry = mayMatch(text) ? parseCall(text) : undefined;
        if (entry === undefined || !matches(entry)) continue;
        if (calls.length >= limit) return { calls, position, truncated: true };
        calls.push({ ...entry, position: base + end });
      }
    }
  }
  return { calls, position, truncated: false };
}

/** A substring test that rules out lines without parsing them, since a query that matches nothing reads the whole audit. */
function prefilterFor({ agent, tool = "", outcome }: RecentQuery): (text: string) => boolean {
  const tools = [tool].flat();
  const words = literalPartsOf(agent);
  return (text) =>
    (outcome === "error" ? FAILURE.test(text) : text.includes(outcome ?? "")) &&
    tools.some((name) => text.includes(name)) &&
    words.every((word) => foldName(text).includes(word));
}

function matcherOf({ since, projects, agent, tool, outcome }: RecentQuery): (entry: CallEntry) => boolean {
  const tools = tool === undefined ? undefined : [tool].flat();
  const isAgent = filterFor(agent);
  return (entry) =>
    (since === undefined || Date.parse(entry.time) >= since) &&
    (projects?.includes(entry.project) ?? true) &&
    (tools?.includes(entry.tool) ?? true) &&
    (outcome === undefined || entry.outcome === outcome || (outcome === "error" && entry.outcome !== "ok")) &&
    isAgent(entry.agent, entry.principal);
}
