import { type RequestHandler, Router } from "express";

// The package's index also loads its default collectors and OpenTelemetry, which takes ten times as long as these four.
import Counter from "prom-client/lib/counter.js";
import Gauge from "prom-client/lib/gauge.js";
import Histogram from "prom-client/lib/histogram.js";
import Registry from "prom-client/lib/registry.js";
import type { CallRecord } from "../../base/audit-event.js";
import { SECOND } from "../../base/clock.js";
import { VERSION } from "../../base/installation.js";
import { labelOf, ownsServer } from "../../base/project-rights.js";
import type { Router as ProjectRouter } from "../../tools/calls/router.js";
import type { Audit } from "../audit/audit.js";
import { principalOf } from "./guards/authenticate.js";
import { Refusal } from "./refusal.js";

/** A sample of a metric about calls. Those of the first project have no label for it. */
const CALL_SAMPLE = /^baton_(?:calls|call_duration|reply_bytes)_\w+\{(?:.*project="([^"]+)")?/;
/** The lines of the metrics that no other project moves. All the rest count the work of the whole process. */
const PROJECT_LINE = /^(?:# \w+ )?(?:baton_(?:calls|call_duration|reply_bytes|build)|process_start_time)_/;

/** What this server has done since it started. No caller chooses a label's value, so the series stay few. */
export class Metrics {
  private readonly registry = new Registry();
  private readonly calls = new Counter(
    this.define("baton_calls_total", "Tool calls, by outcome: ok or an error code.", "tool", "outcome", "project"),
  );
  private readonly durations = new Histogram({
    ...this.define("baton_call_duration_seconds", "How long tool calls took.", "tool", "project"),
    buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30],
  });
  private readonly replyBytes = new Counter(
    this.define("baton_reply_bytes_total", "Bytes in the replies of tools.", "tool", "project"),
  );
  private readonly refusals = new Counter(
    this.define("baton_refusals_total", "Requests turned away before any tool ran.", "status"),
  );

  constructor(audit: Audit) {
    const busySeconds = (): number => performance.eventLoopUtilization().active / SECOND;
    const cpuSeconds = ({ user, system } = process.cpuUsage()): number => (user + system) / 1e6;
    this.sample(Counter, "baton_audit_lost_total", "Calls that the audit could not write.", () => audit.lostCalls);
    new Gauge(this.define("baton_build_info", "The running release.", "version")).set({ version: VERSION }, 1);
    this.sample(Counter, "baton_event_loop_busy_seconds_total", "Time that the event loop was busy.", busySeconds);
    this.sample(Counter, "process_cpu_seconds_total", "User and system CPU time.", cpuSeconds);
    this.sample(Gauge, "process_resident_memory_bytes", "Resident memory.", () => process.memoryUsage.rss());
    new Gauge(this.define("process_start_time_seconds", "When the process started.")).set(
      performance.timeOrigin / SECOND,
    );
  }

  countCall({ tool, project, outcome, durationMs, replyBytes }: CallRecord): void {
    const labels = project === undefined ? { tool } : { tool, project };
    this.calls.inc({ ...labels, outcome });
    this.durations.observe(labels, durationMs / SECOND);
    this.replyBytes.inc(labels, replyBytes);
  }

  countRefusal(status: number): void {
    this.refusals.inc({ status });
  }

  /** `GET /metrics`, in Prometheus's text format. */
  route(authenticate: RequestHandler, router: ProjectRouter): RequestHandler {
    return Router().get("/metrics", authenticate, async (_request, response) => {
      const reader = principalOf(response);
      const whole = router.accessOf(reader).filter(({ principal }) => principal.paths === undefined);
      if (whole.length === 0 || reader.run !== undefined) {
        throw new Refusal(403, "FORBIDDEN: The metrics cover the whole workspace. Use a token without path limits.");
      }
      response.set({ "Content-Type": this.registry.contentType, "Cache-Control": "no-store" });
      const labels = whole.map(({ entry }) => labelOf(entry));
      const coversAll = whole.length === router.projects.all().length;
      const isShown = (line: string): boolean => {
        const sample = CALL_SAMPLE.exec(line);
        if (sample !== null) return ownsServer(reader) || labels.includes(sample[1]);
        return coversAll || line === "" || PROJECT_LINE.test(line);
      };
      response.end((await this.registry.metrics()).split("\n").filter(isShown).join("\n"));
    });
  }

  private define<Label extends string>(name: string, help: string, ...labelNames: Label[]) {
    return { name, help, labelNames, registers: [this.registry] };
  }

  /** Adds a metric whose value is kept elsewhere, and is read at each scrape. */
  private sample(Kind: typeof Counter | typeof Gauge, name: string, help: string, read: () => number): void {
    const collect = (): void => {
      metric.reset();
      metric.inc(read());
    };
    const metric = new Kind({ ...this.define(name, help), collect });
  }
}
