// Sliders for the latency, bandwidth and oversubscription of each level of the system. Each writes one --set.
import { element } from "../dom";
import { format, formatNumber } from "../quantity";
import type { Edit } from "./control";
import { nearest } from "./fields";
import { keyOf, withSettings } from "./question";

/** As `podplan system --json` gives them. */
export interface Links {
  gpus_per_node: number;
  levels: Level[];
}

interface Level {
  name: string;
  link: string;
  gpus: number | null;
  bandwidth_bytes_per_s: number;
  latency_s: number;
  oversubscription: number;
}

interface Knob {
  key: string;
  label: string;
  value: number;
  stops: number[];
  /** As --set reads it, and as the page shows it. */
  write(value: number): string;
}

const SCALE_UP: Record<string, string> = { switch: "switched scale-up", mesh: "scale-up mesh", pcie: "PCIe" };
const NETWORKS: Record<string, string> = { infiniband: "InfiniBand", roce: "RoCE", efa: "EFA" };

const LATENCIES_US = [0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 5, 7.5, 10, 15, 20, 30, 50, 100];
const SCALE_UP_GB = [8, 16, 32, 64, 100, 150, 200, 300, 450, 600, 900, 1200, 1800, 3600];
const NETWORK_GBIT = [10, 25, 50, 100, 200, 400, 800, 1600, 3200, 6400];

function knobsOf(level: Level, first: boolean): Knob[] {
  const [unit, scale, rates] = level.link in SCALE_UP ? ["GB/s", 1e9, SCALE_UP_GB] : ["Gb/s", 1e9 / 8, NETWORK_GBIT];
  const plain = (value: number) => formatNumber(value).replaceAll(",", "");
  const knobs: Knob[] = [
    { key: "latency", label: "Latency", value: level.latency_s * 1e6, stops: LATENCIES_US, write: (us) => `${plain(us)} µs` },
    { key: "bandwidth", label: "Bandwidth", value: level.bandwidth_bytes_per_s / scale, stops: rates, write: (rate) => `${plain(rate)} ${unit}` },
    { key: "oversubscription", label: "Oversubscription", value: level.oversubscription, stops: [1, 1.5, 2, 3, 4, 6, 8, 16], write: (ratio) => `${plain(ratio)}:1` },
  ];
  return first ? knobs.slice(0, 2) : knobs;
}

function slider(level: Level, knob: Knob, changed: boolean, move: (setting: string, edit: Edit) => void): HTMLElement {
  const key = `${level.name}.${knob.key}`;
  const others = knob.stops.filter((stop) => knob.write(stop) !== knob.write(knob.value));
  const stops = [...others, knob.value].sort((a, b) => a - b);
  const shown = element("output", {}, knob.write(knob.value));
  const input = element("input", { id: key, type: "range", max: String(stops.length - 1), ariaValueText: shown.value });
  const row = element("div", { className: "slider" }, element("label", { htmlFor: key }, knob.label), input, shown);
  row.classList.toggle("changed", changed);
  input.valueAsNumber = nearest(stops, knob.value);
  input.oninput = input.onchange = ({ type }) => {
    input.ariaValueText = shown.value = knob.write(stops[input.valueAsNumber] ?? knob.value);
    row.classList.add("changed");
    move(`${key}=${shown.value.replace(" ", "").replace("µ", "u")}`, type === "input" ? "ongoing" : "finished");
  };
  return row;
}

function titleOf({ name, link, gpus }: Level, gpusPerNode: number): HTMLElement {
  const place = gpus !== null && gpus <= gpusPerNode ? "Inside a node" : "Across nodes";
  const reach = gpus === null ? "any size" : `up to ${format(gpus, "plain")} GPUs`;
  return element("h3", {}, element("b", {}, place), `${name}: ${SCALE_UP[link] ?? NETWORKS[link] ?? link}, ${reach}`);
}

/**
 * `links` have `settings` applied already, and `change` gets the new list of settings. A fabric's cables fix the
 * rates, which leaves the latencies.
 */
export function linkSliders(links: Links, settings: string[], hasFabric: boolean, change: (settings: string[], edit: Edit) => void): HTMLElement[] {
  const reset = element("button", { className: "bare", hidden: settings.length === 0 }, "Back to the system's own figures");
  const move = (setting: string, edit: Edit) => {
    settings = withSettings(settings, [setting]);
    reset.hidden = false;
    change(settings, edit);
  };
  reset.onclick = () => change([], "chosen");
  const sections = links.levels.map((level, i) => {
    const changed = ({ key }: Knob) => settings.map(keyOf).includes(`${level.name}.${key}`);
    const knobs = knobsOf(level, i === 0).slice(0, hasFabric ? 1 : undefined);
    return element("section", { className: "level" }, titleOf(level, links.gpus_per_node), ...knobs.map((knob) => slider(level, knob, changed(knob), move)));
  });
  return [...sections, reset];
}
