// Charts as src/report/chart_json.cc writes them. Values are in SI base units; one that is not finite is null.
import type { Unit } from "../quantity";

export interface Axis {
  title: string;
  unit: Unit;
  log: boolean;
}

export type Point = [x: number | null, y: number | null, label: string];

export interface Bars {
  kind: "bars";
  y: Axis;
  categories: string[];
  series: { name: string; values: (number | null)[]; stack: string }[];
  limit: [label: string, value: number] | null;
}

export interface Band {
  name: string;
  x: number[];
  low: number[];
  high: number[];
}

export interface Lines {
  kind: "lines";
  x: Axis;
  y: Axis;
  series: { name: string; points: Point[]; joined: boolean; dashed: boolean; stepped: boolean }[];
  band: Band | null;
  marks: Point[];
}

export interface Heat {
  kind: "heat";
  value: Axis;
  rows: string[];
  columns: string[];
  cells: [column: number, row: number, value: number][];
  suspects: string[];
}

export interface Graph {
  kind: "graph";
  tiers: string[];
  nodes: [name: string, tier: number, failed: boolean][];
  edges: [from: number, to: number, links: number, load: number | null][];
}

export interface Timeline {
  kind: "timeline";
  lanes: string[];
  kinds: string[];
  spans: [lane: number, kind: number, start: number, end: number, label: string][];
}

export type Figure = Bars | Lines | Heat | Graph | Timeline;
