import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import Plot from "uplot";
import "uplot/dist/uPlot.min.css";
import { amount, localTime } from "./format";

/** These read on both themes, so a change of theme needs no redrawing. */
export const palette = [
  "#6672e8",
  "#14a38b",
  "#e08a1e",
  "#d6558f",
  "#3b9bdc",
  "#9a66d9",
  "#7fa02b",
  "#dd5a4a",
  "#a5805a",
  "#7d8799",
];
const ink = "#7d8799";
const grid = { stroke: "#7d879926", width: 1 };

export interface Series {
  label: string;
  values: (number | null)[];
  color?: string;
  /** A level is a dashed line to compare the others with. */
  shape?: "area" | "bars" | "level";
}

interface Props {
  label: string;
  /** In milliseconds, ascending. */
  times: number[];
  series: Series[];
  height?: number;
  /** The top of the scale, whatever the values. */
  ceiling?: number;
  /** Called with the times between which the user has dragged. */
  onSelect?: (from: number, to: number) => void;
}

function styled({ label, shape, color: chosen }: Series, index: number): Plot.Series {
  const color = chosen ?? palette[index % palette.length];
  return {
    label,
    stroke: color,
    width: shape === "bars" ? 0 : shape === "level" ? 1 : 1.75,
    dash: shape === "level" ? [6, 5] : undefined,
    fill: shape === "bars" ? `${color}d0` : shape === "area" ? `${color}22` : undefined,
    paths: shape === "bars" ? Plot.paths.bars?.({ size: [0.85, 48], align: 1 }) : undefined,
    points: shape ? { show: false } : { size: 4, fill: color },
    spanGaps: shape !== "bars",
    value: (_plot, value) => (value === null ? "" : amount(value)),
  };
}

function timeLabels(_plot: Plot, ticks: number[], _axis: number, _space: number, step: number): string[] {
  return ticks.map((tick) => {
    const time = localTime(tick);
    return step >= 86_400_000 || time.endsWith("00:00:00.000")
      ? time.slice(5, 10)
      : time.slice(11, step < 1000 ? 23 : step < 60_000 ? 19 : 16);
  });
}

export function Chart(props: Props) {
  const { label, times, series, height = 190 } = props;
  const element = useRef<HTMLDivElement>(null);
  const plot = useRef<Plot>();
  const latest = useRef(props);
  latest.current = props;
  const shape = JSON.stringify([height, series.map((one) => [one.label, one.shape])]);

  useLayoutEffect(() => {
    const parent = element.current;
    if (!parent) return;
    const axis = { stroke: ink, grid, ticks: { show: false }, font: "11px Inter, system-ui, sans-serif" };
    const select = (self: Plot) => {
      const { left, width } = self.select;
      if (width > 4) latest.current.onSelect?.(self.posToVal(left, "x"), self.posToVal(left + width, "x"));
    };
    const created = new Plot(
      {
        width: 300,
        height,
        ms: 1,
        padding: [8, 20, 0, 0],
        series: [
          { label: "Time", value: (_plot, time) => (time === null ? "" : localTime(time).slice(0, 19)) },
          ...series.map(styled),
        ],
        axes: [
          { ...axis, size: 28, space: 80, values: timeLabels },
          { ...axis, size: 52, values: (_plot, ticks) => ticks.map(amount) },
        ],
        scales: { y: { range: (_plot, min, max) => [Math.min(0, min * 1.1), props.ceiling ?? (max > 0 ? max * 1.1 : 1)] } },
        legend: {
          markers: { width: 0, fill: (_plot, index) => series[index - 1]?.color ?? palette[(index - 1) % palette.length] ?? ink },
        },
        cursor: { y: false, drag: { x: Boolean(props.onSelect), setScale: false } },
        hooks: { setSelect: [select] },
      },
      [[], ...series.map(() => [])],
      parent,
    );
    const observer = new ResizeObserver(([entry]) => entry && created.setSize({ width: entry.contentRect.width, height }));
    observer.observe(parent);
    plot.current = created;
    return () => {
      observer.disconnect();
      created.destroy();
    };
  }, [shape]);

  useEffect(() => plot.current?.setData([times, ...series.map((one) => one.values)]), [times, series]);

  return <div class="chart" role="img" aria-label={label} ref={element} />;
}
