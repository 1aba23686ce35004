// What every kind of chart shares: colours, axes and tooltips.
import type { EChartsOption } from "echarts";
import { element } from "../dom";
import { format } from "../quantity";
import type { Axis } from "./figure";

/** The colours of report.css, so that charts follow the page in light and dark. */
export interface Theme {
  series: string[];
  text: string;
  muted: string;
  line: string;
  paper: string;
  bad: string;
  warn: string;
  calm: string;
}

export interface Drawing {
  option: EChartsOption;
  /** Added when the pointer first comes, for what only tooltips need. */
  onHover?: EChartsOption;
  height: number;
  /** What the colours mean, by position in the theme's series. */
  legend?: string[];
  /** How many shapes it draws. */
  shapes?: number;
}

export const GRID = { left: 4, right: 16, top: 12, bottom: 8, outerBoundsMode: "same", outerBoundsContain: "all" } as const;

export function colourOf(theme: Theme, index: number): string {
  return theme.series[index % theme.series.length] ?? theme.text;
}

/** Built as elements: ECharts would take a string for HTML. */
export function tip(title: string | undefined, ...rows: [label: string, value: string][]): HTMLElement {
  const cells = rows.flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]);
  return element("div", { className: "tip" }, title && element("b", {}, title), element("dl", {}, ...cells));
}

/** A tooltip for each of a series' items, made from the item that the series was built from. */
export function itemTip<Item>(items: Item[], describe: (item: Item) => HTMLElement) {
  return { formatter: ({ dataIndex }: { dataIndex: number }) => describe(items[dataIndex] as Item) };
}

export function range(values: number[]): [least: number, most: number] {
  return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}

export function valueAxis(axis: Axis, theme: Theme) {
  return {
    type: "value",
    name: axis.title,
    nameLocation: "middle",
    nameGap: 30,
    nameMoveOverlap: true,
    nameTextStyle: { color: theme.muted },
    axisLine: { show: false, onZero: false },
    axisTick: { show: false },
    axisLabel: { color: theme.muted, margin: 11, hideOverlap: true, formatter: (value: number) => format(value, axis.unit) },
    splitLine: { lineStyle: { color: theme.line } },
  } as const;
}

const ROUND_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440];

/** From zero, in up to `ticks` steps. Long times go in round minutes, hours or days, since 1,000 s would read 16.7 min. */
export function linearAxis(axis: Axis, values: number[], ticks: number, theme: Theme) {
  const plain = { ...valueAxis(axis, theme), splitNumber: ticks };
  const [least, most] = range(values);
  if (axis.unit !== "seconds" || least < 0 || most < 300) return plain;
  const minutes = most / 60 / ticks;
  const interval = 60 * (ROUND_MINUTES.find((round) => round >= minutes) ?? 1440 * Math.ceil(minutes / 1440));
  return { ...plain, min: 0, max: interval * Math.ceil(most / interval), interval };
}

/** Ticks at up to `ticks` powers: of two for sizes and GPU counts, otherwise of ten. */
export function logAxis(axis: Axis, values: number[], ticks: number, theme: Theme) {
  const [least, most] = range(values.filter((value) => value > 0));
  if (least > most) return valueAxis(axis, theme);
  const base = axis.unit === "bytes" || values.every((value) => Number.isInteger(Math.log2(value))) ? 2 : 10;
  const power = (value: number) => Math.log(value) / Math.log(base);
  const first = Math.floor(power(least) + 1e-9);
  const last = Math.max(first + 1, Math.ceil(power(most) - 1e-9));
  const step = Math.ceil((last - first) / ticks);
  const customValues = Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, i) => base ** (first + i * step));
  const plain = valueAxis(axis, theme);
  return {
    ...plain,
    type: "log",
    logBase: base,
    min: base ** first,
    max: base ** last,
    interval: step,
    axisLabel: { ...plain.axisLabel, customValues },
    axisTick: { show: false, customValues },
  } as const;
}

export function categoryAxis(names: string[], theme: Theme, label: object = {}) {
  return {
    type: "category" as const,
    data: names,
    axisLine: { lineStyle: { color: theme.line } },
    axisTick: { show: false },
    axisLabel: { color: theme.text, width: 140, overflow: "truncate" as const, ...label },
  };
}

/** A bar below the chart that colours `dimension` of the first series. */
export function colourScale(ends: [string, string], [min, max]: [number, number], colours: string[], theme: Theme) {
  return {
    type: "continuous" as const,
    seriesIndex: 0,
    dimension: 2,
    min,
    max,
    text: [ends[1], ends[0]],
    inRange: { color: colours },
    orient: "horizontal" as const,
    left: "center",
    bottom: 0,
    itemWidth: 10,
    itemHeight: 120,
    hoverLink: false,
    textStyle: { color: theme.muted },
  };
}
