import { type RequestHandler, Router } from "express";
import { VERSION } from "../../base/installation.js";
import type { Audit } from "../audit/audit.js";
import { DURATION_BOUNDS, type ToolCounters } from "../audit/counters.js";
import { principalOf } from "./guards/authenticate.js";
import { Refusal } from "./refusal.js";

/** Label values are names and codes from Baton's own source, so none needs escaping. */
type Sample = readonly [value: number, labels?: Readonly<Record<string, string | number>>, suffix?: string];

/** `GET /metrics`, in Prometheus's text format. */
export function metricsRoute(audit: Audit, authenticate: RequestHandler): RequestHandler {
  return Router().get("/metrics", authenticate, (_request, response) => {
    if (principalOf(response).paths !== undefined) {
      throw new Refusal(403, "FORBIDDEN: The metrics cover the whole workspace. Use a token without path limits.");
    }
    response.set({ "Content-Type": "text/plain; version=0.0.4; charset=utf-8", "Cache-Control": "no-store" });
    response.end([...callMetrics(audit), ...processMetrics()].join(""));
  });
}

function callMetrics({ counters, lostCalls }: Audit): string[] {
  const tools = [...counters.tools];
  const calls = tools.flatMap(([tool, { byOutcome }]) =>
    [...byOutcome].map(([outcome, count]): Sample => [count, { tool, outcome }]),
  );
  const durations = tools.flatMap(([tool, counts]) => histogram(tool, counts));
  const bytes = tools.map(([tool, { replyBytes }]): Sample => [replyBytes, { tool }]);
  const refusals = [...counters.refusalsByStatus].map(([status, count]): Sample => [count, { status }]);
  return [
    family("baton_calls_total", "counter", "Tool calls, by outcome: ok or an error code.", calls),
    family("baton_call_duration_seconds", "histogram", "How long tool calls took.", durations),
    family("baton_reply_bytes_total", "counter", "Bytes in the replies of tools.", bytes),
    family("baton_refusals_total", "counter", "Requests turned away before any tool ran.", refusals),
    family("baton_audit_lost_total", "counter", "Calls that the audit could not write.", [[lostCalls]]),
  ];
}

function processMetrics(): string[] {
  const { user, system } = process.cpuUsage();
  const { active } = performance.eventLoopUtilization();
  return [
    family("baton_build_info", "gauge", "The running release.", [[1, { version: VERSION }]]),
    family("baton_event_loop_busy_seconds_total", "counter", "Time that the event loop was busy.", [[active / 1e3]]),
    family("process_cpu_seconds_total", "counter", "User and system CPU time.", [[(user + system) / 1e6]]),
    family("process_resident_memory_bytes", "gauge", "Resident memory.", [[process.memoryUsage.rss()]]),
    family("process_start_time_seconds", "gauge", "When the process started.", [[performance.timeOrigin / 1e3]]),
  ];
}

function histogram(tool: string, { byDuration, seconds }: ToolCounters): Sample[] {
  let calls = 0;
  const buckets = DURATION_BOUNDS.map((bound, index): Sample => {
    calls += byDuration[index] ?? 0;
    return [calls, { tool, le: bound === Infinity ? "+Inf" : bound }, "_bucket"];
  });
  return [...buckets, [seconds, { tool }, "_sum"], [calls, { tool }, "_count"]];
}

function family(name: string, type: string, help: string, samples: readonly Sample[]): string {
  const lines = samples.map(([value, labels = {}, suffix = ""]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}="${text}"`);
    return `${name}${suffix}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join("")}`;
}
