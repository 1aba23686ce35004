import type { CustomSeriesOption, SeriesOption } from "echarts";
import { format } from "../quantity";
import { colourOf, type Drawing, GRID, itemTip, linearAxis, logAxis, range, type Theme, tip } from "./common";
import type { Axis, Band, Lines, Point } from "./figure";

type Drawable = [x: number, y: number, label: string];

function drawable(points: Point[], { x, y }: Lines): Drawable[] {
  const fits = (value: number | null, axis: Axis) => value !== null && (value > 0 || !axis.log);
  return points.filter((point): point is Drawable => fits(point[0], x) && fits(point[1], y));
}

function outline(band: Band): Point[] {
  const edge = (heights: number[]) => band.x.map((x, i): Point => [x, heights[i] ?? null, ""]);
  return [...edge(band.low), ...edge(band.high).reverse()];
}

// A polygon, because stacked areas are wrong on a logarithmic axis.
function bandSeries(corners: Drawable[], colour: string): CustomSeriesOption {
  return {
    type: "custom",
    silent: true,
    z: 1,
    data: corners.map(([x, y]) => [x, y]),
    encode: { x: 0, y: 1 },
    renderItem: ({ dataIndex }, api) =>
      dataIndex > 0
        ? null
        : {
            type: "polygon",
            shape: { points: corners.map(([x, y]) => api.coord([x, y]) as [number, number]) },
            style: { fill: colour, opacity: 0.22 },
          },
  };
}

function pointTip(points: Drawable[], name: string, { x: across, y: up }: Lines) {
  return itemTip(points, ([x, y, label]) =>
    tip([name, label].filter(Boolean).join(": "), [across.title, format(x, across.unit)], [up.title, format(y, up.unit)]),
  );
}

/** Rings, each labelled on the side that faces the middle of the chart. */
function markSeries(marks: Drawable[], middle: number, lines: Lines, theme: Theme): SeriesOption {
  return {
    type: "scatter",
    z: 5,
    symbolSize: 15,
    itemStyle: { color: "transparent", borderColor: theme.bad, borderWidth: 2, opacity: 1 },
    label: { show: true, color: theme.text, fontWeight: 600, backgroundColor: theme.paper, padding: [2, 4], opacity: 1 },
    labelLayout: { hideOverlap: true },
    data: marks.map(([x, y, text]) => ({
      value: [x, y],
      label: { formatter: () => text, position: x > middle ? [4, -16] : [11, -16], align: x > middle ? "right" : "left" },
    })),
    tooltip: pointTip(marks, "", lines),
  };
}

export function drawLines(lines: Lines, width: number, theme: Theme): Drawing {
  const curves = lines.series.map((one) => ({ ...one, points: drawable(one.points, lines) }));
  const corners = lines.band ? drawable(outline(lines.band), lines) : [];
  const marks = drawable(lines.marks, lines);
  const all = [...curves.flatMap(({ points }) => points), ...corners, ...marks];
  const [left, right] = range(all.map(([x]) => x));
  const axis = (of: Axis, side: 0 | 1, ticks: number) =>
    of.log
      ? logAxis(of, all.map((point) => point[side]), ticks, theme)
      : linearAxis(of, all.map((point) => point[side]), Math.min(ticks, 5), theme);
  const series = curves.map(({ name, points, joined, dashed, stepped }): SeriesOption => {
    const shared = { name, data: points.map(([x, y]) => [x, y]), tooltip: pointTip(points, name, lines) };
    if (!joined) return { ...shared, type: "scatter", symbolSize: points.length > 100 ? 5 : 8 };
    return {
      ...shared,
      type: "line",
      step: stepped && "end",
      symbol: "circle",
      symbolSize: dashed || stepped || points.length > 40 ? 3 : 6,
      lineStyle: { width: dashed ? 1.5 : 2.25, type: dashed ? "dashed" : "solid" },
    };
  });
  const legend = [...curves.map(({ name }) => name), ...(lines.band ? [lines.band.name] : [])];
  return {
    height: 300,
    legend: legend.length > 1 ? legend : [],
    shapes: all.length,
    option: {
      grid: { ...GRID, top: marks.length > 0 ? 26 : GRID.top },
      xAxis: axis(lines.x, 0, Math.max(3, Math.floor(width / 85))),
      yAxis: axis(lines.y, 1, 6),
      series: [
        ...series,
        bandSeries(corners, colourOf(theme, curves.length)),
        markSeries(marks, lines.x.log ? Math.sqrt(left * right) : (left + right) / 2, lines, theme),
      ],
    },
  };
}
