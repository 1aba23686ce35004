import { format } from "../quantity";
import { categoryAxis, colourScale, type Drawing, GRID, itemTip, range, type Theme, tip } from "./common";
import type { Heat } from "./figure";
import { labelled, shortened } from "./labels";

// The scale spans at least this share of the best value, so that noise in a healthy fleet stays one colour.
const LEAST_SPAN = 0.3;

// In pixels, for a line of text.
const LABEL_ROOM = 13;

export function drawHeat(heat: Heat, width: number, theme: Theme): Drawing {
  const [lowest, best] = heat.cells.length > 0 ? range(heat.cells.map(([, , value]) => value)) : [0, 1];
  const worst = Math.min(lowest, best * (1 - LEAST_SPAN));
  const show = (value: number) => format(value, heat.value.unit);
  const cellWidth = Math.min(110, (width - 110) / heat.columns.length);
  const cellHeight = Math.min(32, 560 / heat.rows.length);
  const columns = shortened(heat.columns);
  const slanted = columns.some((name) => name.length * 7 > cellWidth);
  const axis = (names: string[], room: number, label: object) => {
    const suspects = names.flatMap((name, i) => (heat.suspects.includes(name) ? [i] : []));
    const shown = labelled(names.length, suspects, Math.ceil(LABEL_ROOM / room));
    return categoryAxis(shortened(names), theme, {
      ...label,
      interval: (i: number) => shown.has(i),
      showMinLabel: shown.has(0),
      showMaxLabel: shown.has(names.length - 1),
      color: (_: string, i: number) => (suspects.includes(i) ? theme.bad : theme.text),
    });
  };
  const margin = Math.max(0, (width - 130 - cellWidth * heat.columns.length) / 2);
  return {
    height: cellHeight * heat.rows.length + (slanted ? 64 + 7 * Math.max(...columns.map(({ length }) => length)) : 76),
    shapes: heat.cells.length,
    option: {
      grid: { ...GRID, bottom: 40, left: margin + 4, right: margin + 16 },
      xAxis: axis(heat.columns, cellWidth, { rotate: slanted ? 90 : 0 }),
      yAxis: { ...axis(heat.rows, cellHeight, {}), inverse: true },
      visualMap: colourScale([show(worst), show(best)], [worst, best], [theme.bad, theme.warn, theme.calm], theme),
      series: {
        type: "heatmap",
        data: heat.cells,
        progressive: 0,
        itemStyle: { borderColor: theme.paper, borderWidth: cellHeight > 8 && cellWidth > 8 ? 2 : 0 },
        label: {
          show: cellWidth > 62 && cellHeight > 16,
          color: "#10151c",
          fontSize: 11,
          formatter: ({ dataIndex }) => show(heat.cells[dataIndex]?.[2] ?? 0),
        },
        tooltip: itemTip(heat.cells, ([column, row, value]) =>
          tip(`${heat.rows[row]}, ${heat.columns[column]}`, [heat.value.title, show(value)]),
        ),
      },
    },
  };
}
