import type { CustomSeriesOption, ScatterSeriesOption } from "echarts";
import { format } from "../quantity";
import { colourOf, colourScale, type Drawing, itemTip, range, type Theme, tip } from "./common";
import type { Graph } from "./figure";

const TIER_GAP = 110;
const TIER_NAMES_WIDTH = 84;

/** In pixels. `rank` counts within the tier, and `room` is the distance to the node's neighbours. */
interface Place {
  name: string;
  tier: number;
  failed: boolean;
  rank: number;
  x: number;
  y: number;
  room: number;
}

function inRows({ nodes }: Graph, tiers: number[], width: number): Place[] {
  const counts = new Map<number, number>();
  const ranks = nodes.map(([, tier]) => counts.set(tier, (counts.get(tier) ?? 0) + 1).get(tier) ?? 1);
  return nodes.map(([name, tier, failed], i) => {
    const room = (width - TIER_NAMES_WIDTH) / (counts.get(tier) ?? 1);
    const rank = (ranks[i] ?? 1) - 1;
    const x = TIER_NAMES_WIDTH + (rank + 0.5) * room;
    return { name, tier, failed, rank, room, x, y: 32 + (tiers.length - 1 - tiers.indexOf(tier)) * TIER_GAP };
  });
}

function onCircle({ nodes }: Graph, radius: number, width: number): Place[] {
  const turn = (2 * Math.PI) / nodes.length;
  return nodes.map(([name, tier, failed], i) => {
    const [x, y] = [width / 2 + radius * Math.sin(i * turn), 32 + radius * (1 - Math.cos(i * turn))];
    return { name, tier, failed, rank: i, room: radius * turn, x, y };
  });
}

function edgeSeries(graph: Graph, places: Place[], theme: Theme): CustomSeriesOption {
  // The busiest are drawn last, on top.
  const edges = graph.edges.toSorted((a, b) => (a[3] ?? 0) - (b[3] ?? 0));
  const [, mostLinks] = range(edges.map(([, , links]) => links));
  const thickest = Math.min(3.5, Math.max(0.7, 24 / Math.sqrt(edges.length)));
  return {
    type: "custom",
    progressive: 0,
    data: edges.map(([, , , load]) => [0, 0, load ?? 0]),
    renderItem: ({ dataIndex }, api) => {
      const [from, to, links, load] = edges[dataIndex] ?? [0, 0, 1, null];
      const [a, b] = [places[from], places[to]];
      if (!a || !b) return null;
      const ends = { x1: a.x, y1: a.y, x2: b.x, y2: b.y };
      // A link within a row would run through the nodes between its ends.
      const lift = a.y === b.y ? Math.min(50, Math.abs(a.x - b.x) / 3) : 0;
      const style = {
        stroke: load === null ? theme.muted : (api.visual("color") as string),
        fill: "none",
        lineWidth: thickest * (0.45 + (0.55 * links) / mostLinks),
        opacity: load === null ? 0.4 : 0.85,
      };
      return { type: "bezierCurve", shape: { ...ends, cpx1: (a.x + b.x) / 2, cpy1: (a.y + b.y) / 2 - lift }, style };
    },
    tooltip: itemTip(edges, ([from, to, links, load]) => {
      const loads: [string, string][] = load === null ? [] : [["Load", format(load, "percent")]];
      return tip(`${places[from]?.name} – ${places[to]?.name}`, ["Links", format(links, "plain")], ...loads);
    }),
  };
}

function nodeSeries(places: Place[], width: number, middle: number, theme: Theme): ScatterSeriesOption {
  const widest = new Map<number, number>();
  for (const { name, tier } of places) widest.set(tier, Math.max(widest.get(tier) ?? 0, name.length * 6 + 8));
  return {
    type: "scatter",
    symbol: "roundRect",
    z: 5,
    label: { color: theme.text, fontSize: 11, backgroundColor: theme.paper, padding: [1, 2], opacity: 1 },
    labelLayout: { hideOverlap: true },
    data: places.map(({ name, tier, rank, x, y, room }) => {
      const size = Math.max(2, Math.min(26, room * 0.7));
      // Where names are wider than their nodes' room, only the middle one of each few is written.
      const stride = Math.ceil((widest.get(tier) ?? 0) / room);
      const shown = rank % stride === Math.floor(stride / 2) && x + name.length * 3 < width;
      return {
        value: [x, y],
        symbolSize: [size, Math.min(14, Math.max(8, size))],
        itemStyle: { color: colourOf(theme, 0), opacity: 1 },
        label: { show: shown, position: y > middle ? "bottom" : "top", formatter: () => name },
      };
    }),
    tooltip: itemTip(places, ({ name }) => tip(name)),
  };
}

/** A cross on each failed switch, with its name above those of the others. */
function failureSeries(failed: Place[], theme: Theme): ScatterSeriesOption {
  return {
    type: "scatter",
    symbol: "path://M2 0L5 3L8 0L10 2L7 5L10 8L8 10L5 7L2 10L0 8L3 5L0 2Z",
    symbolSize: 16,
    z: 6,
    itemStyle: { color: theme.bad, opacity: 1 },
    label: { show: true, position: "top", color: theme.bad, fontSize: 11, fontWeight: 600, backgroundColor: theme.paper, padding: [1, 2] },
    labelLayout: { moveOverlap: "shiftX" },
    data: failed.map(({ name, x, y }) => ({ value: [x, y], label: { formatter: () => `${name} failed` } })),
    tooltip: itemTip(failed, ({ name }) => tip(`${name} failed`)),
  };
}

function tierNames(graph: Graph, tiers: number[], places: Place[], theme: Theme): ScatterSeriesOption {
  const label = { show: true, position: [0, 0], verticalAlign: "middle" as const, color: theme.muted };
  return {
    type: "scatter",
    silent: true,
    symbolSize: 0,
    label: { ...label, width: TIER_NAMES_WIDTH - 6, overflow: "break", opacity: 1 },
    data: tiers.map((tier) => ({
      value: [1, places.find((place) => place.tier === tier)?.y ?? 0],
      label: { formatter: () => graph.tiers[tier] ?? "" },
    })),
  };
}

export function drawGraph(graph: Graph, width: number, theme: Theme): Drawing {
  const tiers = [...new Set(graph.nodes.map(([, tier]) => tier))].sort((a, b) => a - b);
  const radius = Math.min(180, width / 2 - 40);
  const places = tiers.length > 1 ? inRows(graph, tiers, width) : onCircle(graph, radius, width);
  const drawn = 64 + (tiers.length > 1 ? (tiers.length - 1) * TIER_GAP : 2 * radius);
  const loaded = graph.edges.some(([, , , load]) => load !== null);
  const height = drawn + (loaded ? 30 : 0);
  return {
    height,
    shapes: graph.edges.length + places.length,
    option: {
      // Axes in pixels.
      grid: { left: 0, right: 0, top: 0, bottom: 0, outerBoundsMode: "none" },
      xAxis: { show: false, min: 0, max: width },
      yAxis: { show: false, min: 0, max: height, inverse: true },
      visualMap: loaded ? colourScale(["idle", "100% busy"], [0, 1], [theme.calm, theme.warn, theme.bad], theme) : [],
      series: [
        edgeSeries(graph, places, theme),
        nodeSeries(places.filter(({ failed }) => !failed), width, drawn / 2, theme),
        failureSeries(places.filter(({ failed }) => failed), theme),
        tierNames(graph, tiers.length > 1 ? tiers : [], places, theme),
      ],
    },
  };
}
