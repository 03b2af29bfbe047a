import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { Panel } from "../ui/layout.js";

const HEIGHT = 200;
const WHOLE_STEPS = [1, 10, 1e2, 1e3, 1e4, 1e5, 1e6].flatMap((power) => [power, 2 * power, 5 * power]);
const DARK = matchMedia("(prefers-color-scheme: dark)");

export interface Series {
  readonly label: string;
  readonly tone: "accent" | "bad" | "warn";
  /** Null leaves a gap. */
  readonly values: readonly (number | null)[];
}

interface ChartProps {
  readonly title: string;
  readonly shape: "bars" | "lines";
  readonly times: readonly number[];
  readonly series: readonly Series[];
  readonly format: (value: number) => string;
}

const colour = (name: string): string => getComputedStyle(document.body).getPropertyValue(`--${name}`);

function formatTime(seconds: number, withDay: boolean): string {
  const day = withDay ? ({ weekday: "short" } as const) : {};
  return new Date(seconds * 1000).toLocaleString(undefined, {
    ...day,
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });
}

function optionsFor(
  { shape, series, format }: ChartProps,
  onPoint: (index: number | undefined) => void,
): Omit<uPlot.Options, "width"> {
  const axis = {
    stroke: () => colour("soft"),
    font: `11px ${getComputedStyle(document.body).fontFamily}`,
    ticks: { show: false },
  };
  const isBars = shape === "bars";
  return {
    height: HEIGHT,
    padding: [10, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? undefined)] },
    scales: {
      x: { range: (_plot, first, last) => [first - (last - first) / 100, last + (last - first) / 100] },
      y: { range: (_plot, _least, most) => [0, Math.max(most * 1.1, 1)] },
    },
    axes: [
      {
        ...axis,
        size: 30,
        space: 80,
        grid: { show: false },
        values: (_plot, ticks, _axis, _space, step) => ticks.map((tick) => formatTime(tick, step >= 43_200)),
      },
      {
        ...axis,
        size: isBars ? 48 : 58,
        space: 40,
        grid: { stroke: () => colour("line"), width: 1 },
        values: (_plot, ticks) => ticks.map(format),
        incrs: WHOLE_STEPS,
      },
    ],
    series: [
      {},
      ...series.map(({ tone }): uPlot.Series => {
        const paint = (): string => colour(tone);
        return isBars
          ? { fill: paint, width: 0, paths: uPlot.paths.bars?.({ size: [0.7], radius: 0.2 }), points: { show: false } }
          : { stroke: paint, width: 2, points: { show: true, size: 4, fill: paint } };
      }),
    ],
  };
}

/** Values over time. The legend shows those under the pointer. */
export function Chart(props: ChartProps): VNode {
  const { title, times, series, format } = props;
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const [point, setPoint] = useState<number>();
  const data: uPlot.AlignedData = [times.map((time) => time / 1000), ...series.map(({ values }) => [...values])];

  useEffect(() => {
    const element = holder.current;
    if (element === null) return undefined;
    const made = (plot.current = new uPlot(
      { ...optionsFor(props, setPoint), width: element.clientWidth },
      data,
      element,
    ));
    const resizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    const repaint = (): void => made.redraw();
    resizes.observe(element);
    DARK.addEventListener("change", repaint);
    return () => {
      DARK.removeEventListener("change", repaint);
      resizes.disconnect();
      made.destroy();
    };
  }, []);
  useEffect(() => plot.current?.setData(data), [JSON.stringify(data)]);

  const time = point === undefined ? undefined : times[point];
  const legend = (
    <div class="tags small">
      {time !== undefined && <span class="soft">{formatTime(time / 1000, true)}</span>}
      {series.map(({ label, tone, values }) => {
        const value = point === undefined ? null : (values[point] ?? null);
        return (
          <span key={label}>
            <span class={`dot ${tone}`} /> {label} {value !== null && <strong>{format(value)}</strong>}
          </span>
        );
      })}
    </div>
  );
  return (
    <Panel title={title} aside={legend}>
      <div ref={holder} class="chart" role="img" aria-label={`A chart of ${title.toLowerCase()} over time`} />
    </Panel>
  );
}
