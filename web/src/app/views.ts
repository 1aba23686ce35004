// What the page adds to the commands' own declarations: the order and titles of the tabs, and the sliders' stops. A
// command that is not named here gets a tab all the same.
import type { Command, Kind, Option } from "./client";

const TABS: Record<string, Record<string, string>> = {
  Scale: { scale: "Scale" },
  Serve: { serve: "Plan", "serve replay": "Replay a trace" },
  Train: { train: "Train" },
  Explain: { explain: "Explain" },
  NCCL: { nccl: "Diagnose", fleet: "Fleet", calibrate: "Calibrate", collective: "Predict", "nccl-job": "Test script" },
  Fabric: { "fabric design": "Design", "fabric simulate": "Simulate", "fabric compare": "Compare", "fabric import": "Import", "fabric switch": "Switch" },
  Cluster: { cluster: "Cluster" },
  Pool: { pool: "Loans", "pool replay": "Replay" },
  Catalogue: { model: "Model", system: "System", list: "Presets" },
};

export const capitalised = (words: string) => words.replace(/^./, (first) => first.toUpperCase());

export function viewOf(command: string): { tab: string; title: string } {
  for (const [tab, titles] of Object.entries(TABS)) {
    if (Object.hasOwn(titles, command)) return { tab, title: titles[command] ?? "" };
  }
  const words = command.split(" ").map(capitalised);
  return { tab: words[0] ?? "", title: words.at(-1) ?? "" };
}

export function inOrder(commands: Command[]): Command[] {
  const known = Object.values(TABS).flatMap((titles) => Object.keys(titles));
  const rank = ({ name }: Command) => (known.includes(name) ? known.indexOf(name) : known.length);
  return commands.toSorted((a, b) => rank(a) - rank(b));
}

const PLANS: [string, string][] = [["scale", "Plan scaling with it"], ["serve", "Plan serving"], ["train", "Plan training"]];

/** The commands offered for a file that a command wrote, with their buttons' words. */
export const USES: Record<Kind, [command: string, label: string][]> = {
  system: PLANS,
  fabric: [["fabric simulate", "Simulate it"], ...PLANS],
  model: PLANS,
};

/** Lists that have one value for each system, and so stand beside the systems. */
export const FOR_EACH_SYSTEM = ["price", "gpu-price"];

/** Inputs that take typed figures as well as files, with the prompts of their boxes. */
export const TYPED_INPUTS: Record<string, string> = { measured: "Or type times, as in 16=32.74us" };

const powersOfTwo = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, i) => 2 ** (first + i));

const STOPS: Record<string, number[]> = {
  batch: powersOfTwo(0, 10),
  context: powersOfTwo(7, 20),
  input: powersOfTwo(6, 17),
  output: powersOfTwo(4, 15),
  seq: powersOfTwo(9, 18),
  "global-batch": powersOfTwo(4, 14),
  gpus: powersOfTwo(0, 14),
  ranks: powersOfTwo(1, 12),
  oversubscription: [1, 1.5, 2, 3, 4, 7],
};

/** The stops of the slider under an option's box. None if it has no slider. */
export function stopsOf({ name, type, least, most }: Option): number[] {
  return type === "integer" || type === "number" ? (STOPS[name] ?? []).filter((stop) => stop >= least && stop <= most) : [];
}

/** For names that several commands share. */
const LABELS: Record<string, string> = {
  op: "Collective",
  context: "Context tokens",
  input: "Input tokens",
  output: "Output tokens",
  seq: "Sequence tokens",
  price: "Price of a GPU-hour",
  zero: "ZeRO stage",
  save: "Save as",
};

/** "gpus-per-node" gives "GPUs per node". */
export function labelOf({ name, label }: Option): string {
  const initials = /\b([tpdec]p|kv|ttft|tpot|gpu|nic|mtbf|cuda|pue|dot)(?=s?\b)/g;
  return label || (LABELS[name] ?? capitalised(name.replaceAll("-", " ").replace(initials, (word) => word.toUpperCase())));
}
