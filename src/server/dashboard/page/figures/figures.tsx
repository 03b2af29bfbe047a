import type { VNode } from "preact";
import type { ErrorCode } from "../../../../base/errors.js";
import { formatBytes } from "../../../../base/wording.js";
import type { Figures, Measures } from "../../../audit/figures.js";
import { sweepOf, useLive, useView } from "../data/live.js";
import { linkTo, useRoute } from "../data/route.js";
import { Await, Empty, Panel, Segments } from "../ui/layout.js";
import type { Tone } from "../ui/marks.js";
import { formatCount, formatDuration } from "../ui/numbers.js";
import { Chart } from "./chart.js";

const PERIODS = { "1": "Hour", "24": "Day", "168": "Week" };

const MEASURES: readonly { key: keyof Measures; label: string; tone: Tone; format: (value: number) => string }[] = [
  { key: "calls", label: "Calls", tone: "accent", format: formatCount },
  { key: "errors", label: "Errors", tone: "bad", format: formatCount },
  { key: "p50Ms", label: "p50", tone: "accent", format: formatDuration },
  { key: "p95Ms", label: "p95", tone: "warn", format: formatDuration },
  { key: "meanReplyBytes", label: "Mean reply", tone: "plain", format: formatBytes },
];

const REASONS: Readonly<Record<string, string>> = {
  NO_MATCH: "The text to replace was not there",
  AMBIGUOUS_MATCH: "The text was there more than once",
  CONFLICT: "The file had changed since it was read",
  CLAIMED: "Another agent held the file",
  GUARDED: "A guard stopped a risky edit",
  FORBIDDEN: "Not allowed, or paused",
  NOT_FOUND: "There was no such file",
  ALREADY_EXISTS: "The file was there already",
  INVALID_ARGUMENT: "The call was malformed",
  PROTECTED_PATH: "The file is protected",
  OUTSIDE_WORKSPACE: "The path led outside the workspace",
  TOO_LARGE: "It was past a limit",
} satisfies Partial<Record<ErrorCode, string>>;

function Bar({ tone, value, most }: { tone: Tone; value: number; most: number }): VNode {
  return (
    <span class={`bar ${tone}`} aria-hidden="true">
      {value > 0 && <span style={{ width: `${(100 * value) / most}%` }} />}
    </span>
  );
}

function ByTool({ tools, series }: Figures): VNode {
  const most = (key: keyof Measures): number => Math.max(...tools.map((row) => row[key]));
  return (
    <Panel title="By tool">
      <div class="scrolls" tabIndex={0}>
        <table class="measures">
          <thead>
            <tr>
              <th>Tool</th>
              {MEASURES.map(({ label }) => (
                <th key={label}>{label}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {tools.map((row) => (
              <tr key={row.tool}>
                <td>
                  <a href={linkTo("calls", { tool: row.tool, since: series[0]?.time })}>
                    <code>{row.tool}</code>
                  </a>
                </td>
                {MEASURES.map(({ key, tone, format }) => (
                  <td key={key} class={row[key] === 0 ? "soft" : ""}>
                    {format(row[key])}
                    <Bar tone={tone} value={row[key]} most={most(key)} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Panel>
  );
}

function FailedEdits({ failedEdits, series }: Figures): VNode {
  return (
    <Panel title="Why edits failed">
      <ul class="padded stack">
        {failedEdits.length === 0 && <li class="soft">No edit failed in this period.</li>}
        {failedEdits.map(({ code, calls }) => (
          <li key={code}>
            <a
              class="line"
              href={linkTo("calls", { tool: "edits", outcome: code, since: series[0]?.time })}
              title={code}
            >
              {REASONS[code] ?? code} <strong>{formatCount(calls)}</strong>
            </a>
            <Bar tone="bad" value={calls} most={failedEdits[0]?.calls ?? calls} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function Report({ figures }: { figures: Figures }): VNode {
  const { total, series, truncated } = figures;
  if (total.calls === 0) {
    return (
      <div class="panel">
        <Empty icon="figures" title="No calls in this period">
          Once agents are at work, this page shows what they call, how fast it is and what fails.
        </Empty>
      </div>
    );
  }
  const times = series.map(({ time }) => time);
  const valuesOf = (key: keyof Measures): (number | null)[] =>
    series.map((step) => (step.calls === 0 ? null : step[key]));
  return (
    <>
      <dl class="tiles">
        {MEASURES.map(({ key, label, format }) => (
          <div key={key} class="panel">
            <dt>{label}</dt>
            <dd>{format(total[key])}</dd>
          </div>
        ))}
      </dl>
      {truncated && <p class="soft">The period has more calls than are read. These figures cover the newest.</p>}
      <div class="halves">
        <Chart
          title="Calls"
          shape="bars"
          times={times}
          format={formatCount}
          series={[
            { label: "All", tone: "accent", values: valuesOf("calls") },
            { label: "Errors", tone: "bad", values: valuesOf("errors") },
          ]}
        />
        <Chart
          title="Time to answer"
          shape="lines"
          times={times}
          format={formatDuration}
          series={[
            { label: "p50", tone: "accent", values: valuesOf("p50Ms") },
            { label: "p95", tone: "warn", values: valuesOf("p95Ms") },
          ]}
        />
      </div>
      <div class="halves uneven">
        <ByTool {...figures} />
        <FailedEdits {...figures} />
      </div>
    </>
  );
}

export function FiguresPage(): VNode {
  const { hours = "1" } = useRoute().query;
  const view = useView("figures", { hours }, sweepOf(useLive().pulse));
  const choices = Object.entries(PERIODS).map(([each, label]) => ({
    label,
    href: linkTo("figures", { hours: each }),
    current: each === hours,
  }));
  return (
    <>
      <header class="toolbar">
        <h1>Figures</h1>
        <Segments label="Period" choices={choices} />
      </header>
      <Await view={view}>{(figures) => <Report figures={figures} />}</Await>
    </>
  );
}
