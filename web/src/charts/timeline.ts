import type { CustomSeriesOption, CustomSeriesRenderItemAPI } from "echarts";
import { format } from "../quantity";
import { categoryAxis, colourOf, type Drawing, GRID, itemTip, range, type Theme, tip, valueAxis } from "./common";
import type { Timeline } from "./figure";

type Span = Timeline["spans"][number];

function boxOf([lane, , start, end]: Span, laneHeight: number, api: CustomSeriesRenderItemAPI) {
  const [x = 0, middle = 0] = api.coord([start, lane]);
  const length = (api.coord([end, lane])[0] ?? 0) - x;
  const height = laneHeight * 0.76;
  return { x, y: middle - height / 2, width: length > 8 ? length - 1 : length, height };
}

/** All the spans of a kind are one path, since a shape for each is too slow to follow a slider. */
function spanSeries({ kinds, spans }: Timeline, laneHeight: number, theme: Theme): CustomSeriesOption {
  return {
    type: "custom",
    silent: true,
    data: kinds.map(() => [0, 0]),
    renderItem: ({ dataIndex: kind }, api) => {
      const boxes = spans.filter((span) => span[1] === kind).map((span) => ({ ...boxOf(span, laneHeight, api), text: span[4] }));
      const pathData = boxes.map(({ x, y, width, height }) => `M${x.toFixed(1)} ${y.toFixed(1)}h${width.toFixed(2)}v${height}h-${width.toFixed(2)}z`).join("");
      const labels = boxes
        .filter(({ text, width, height }) => text !== "" && width > text.length * 6 + 5 && height > 11)
        .map(({ x, y, width, height, text }) => ({
          type: "text" as const,
          style: { text, x: x + width / 2, y: y + height / 2, align: "center", verticalAlign: "middle", fill: "#fff", fontSize: 10 } as const,
        }));
      return { type: "group", children: [{ type: "path", shape: { pathData }, style: { fill: colourOf(theme, kind) } }, ...labels] };
    },
  };
}

function tooltipSeries({ lanes, kinds, spans }: Timeline, laneHeight: number): CustomSeriesOption {
  return {
    id: "tooltips",
    type: "custom",
    progressive: 0,
    data: spans,
    encode: { x: [2, 3], y: 0 },
    renderItem: ({ dataIndex }, api) => ({ type: "rect", shape: boxOf(spans[dataIndex] as Span, laneHeight, api), style: { fill: "transparent" } }),
    tooltip: itemTip(spans, ([lane, kind, start, end, label]) =>
      tip(`${lanes[lane]}: ${kinds[kind]} ${label}`, ["Starts", format(start, "seconds")], ["Takes", format(end - start, "seconds")]),
    ),
  };
}

export function drawTimeline(timeline: Timeline, width: number, theme: Theme): Drawing {
  const { lanes, kinds, spans } = timeline;
  const laneHeight = Math.min(30, 480 / lanes.length);
  const [, last] = range(spans.map(([, , , end]) => end));
  const time = valueAxis({ title: "Time", unit: "seconds", log: false }, theme);
  return {
    height: 64 + laneHeight * lanes.length,
    legend: kinds,
    shapes: spans.length,
    option: {
      grid: GRID,
      xAxis: { ...time, min: 0, max: last, splitNumber: width < 500 ? 3 : 6, axisLabel: { ...time.axisLabel, showMaxLabel: false } },
      yAxis: { ...categoryAxis(lanes, theme), inverse: true },
      series: spanSeries(timeline, laneHeight, theme),
    },
    onHover: { series: tooltipSeries(timeline, laneHeight) },
  };
}
