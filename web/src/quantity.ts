// Figures for axis ticks, tooltips and sliders. Reports come from the binary with theirs already written.

export type Unit = "plain" | "seconds" | "bytes" | "bandwidth" | "percent";

type Scales = readonly (readonly [number, string])[];

const scales = (first: number, step: number, names: string): Scales =>
  names.split(" ").map((name, power) => [first * step ** power, name]);

const TIMES: Scales = [...scales(1e-9, 1000, "ns µs ms s")];
const LONG_TIMES: Scales = [[60, "min"], [3600, "h"], [86400, "days"]];
const MILLIONS = scales(1e6, 1000, "M B T");
const BINARY = scales(1, 1024, "B KiB MiB GiB TiB");
const DECIMAL = scales(1, 1000, "B kB MB GB TB PB");

/** Three significant digits, or every digit of a larger number. */
export function formatNumber(value: number): string {
  return Math.abs(value) < 99.95 ? String(Number(value.toPrecision(3))) : Math.round(value).toLocaleString("en-US");
}

function inUnits(value: number, units: Scales): string {
  const [scale, name] = units.findLast(([size]) => Math.abs(value) >= 0.9995 * size) ?? units[0] ?? [1, ""];
  return `${formatNumber(value / scale)} ${name}`;
}

function isRoundInBinary(bytes: number): boolean {
  return bytes >= 1024 ? isRoundInBinary(bytes / 1024) : Math.abs(bytes * 2 - Math.round(bytes * 2)) < 1e-9;
}

export function format(value: number, unit: Unit): string {
  if (value === 0) return "0";
  switch (unit) {
    case "plain":
      return Math.abs(value) < 1e6 ? formatNumber(value) : inUnits(value, MILLIONS);
    case "percent":
      return `${formatNumber(value * 100)}%`;
    case "seconds":
      return inUnits(value, Math.abs(value) >= 300 ? LONG_TIMES : TIMES);
    case "bytes":
      return inUnits(value, isRoundInBinary(Math.abs(value)) ? BINARY : DECIMAL);
    case "bandwidth":
      return `${inUnits(value, DECIMAL)}/s`;
  }
}
