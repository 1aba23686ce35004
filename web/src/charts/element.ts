// <pod-chart data-figure="JSON">: draws itself whenever it is put on a page or its width changes.
import { BarChart, CustomChart, HeatmapChart, LineChart, ScatterChart } from "echarts/charts";
import { GridComponent, MarkLineComponent, TooltipComponent, VisualMapContinuousComponent } from "echarts/components";
import { type EChartsType, init, use } from "echarts/core";
import { LabelLayout } from "echarts/features";
import { CanvasRenderer, SVGRenderer } from "echarts/renderers";
import { element } from "../dom";
import { drawBars } from "./bars";
import type { Drawing, Theme } from "./common";
import type { Figure } from "./figure";
import { drawGraph } from "./graph";
import { drawHeat } from "./heat";
import { drawLines } from "./lines";
import { drawTimeline } from "./timeline";

use([BarChart, CustomChart, HeatmapChart, LineChart, ScatterChart]);
use([GridComponent, MarkLineComponent, TooltipComponent, VisualMapContinuousComponent, LabelLayout]);
use([CanvasRenderer, SVGRenderer]);

const COLOURS = 10;

// SVG prints sharply and its text can be searched, but it is slow with more shapes than this.
const MOST_SVG_SHAPES = 1500;

// A chart that is out of sight is drawn once the answers have stopped changing for this long.
const UNSEEN_DELAY_MS = 300;

function draw(figure: Figure, width: number, theme: Theme): Drawing {
  switch (figure.kind) {
    case "bars":
      return drawBars(figure, width, theme);
    case "lines":
      return drawLines(figure, width, theme);
    case "heat":
      return drawHeat(figure, width, theme);
    case "graph":
      return drawGraph(figure, width, theme);
    case "timeline":
      return drawTimeline(figure, width, theme);
  }
}

function themeOf(style: CSSStyleDeclaration): Theme {
  const colour = (name: string) => style.getPropertyValue(`--${name}`).trim();
  return {
    series: Array.from({ length: COLOURS }, (_, i) => colour(`c${i}`)),
    text: colour("text"),
    muted: colour("muted"),
    line: colour("line"),
    paper: colour("paper"),
    bad: colour("bad"),
    warn: colour("warn"),
    calm: colour("calm"),
  };
}

class PodChart extends HTMLElement {
  private chart?: EChartsType;
  private width = 0;
  private timer = 0;
  private readonly observer = new ResizeObserver(() => {
    if (this.clientWidth !== this.width) requestAnimationFrame(() => this.redraw());
  });

  connectedCallback() {
    this.redraw();
    this.observer.observe(this);
  }

  disconnectedCallback() {
    clearTimeout(this.timer);
    this.observer.disconnect();
    this.chart?.dispose();
  }

  /** Takes its room at once, so that replacing a report does not move the page. One that is out of sight waits. */
  redraw() {
    const width = (this.width = this.closest("details:not([open])") ? 0 : this.clientWidth);
    if (width === 0) return;
    const style = getComputedStyle(this);
    const theme = themeOf(style);
    const { option, onHover, height, legend = [], shapes = 0 } = draw(JSON.parse(this.dataset.figure ?? "") as Figure, width, theme);
    const keys = legend.map((name, i) => element("span", { className: `key c${i % COLOURS}` }, name));
    const surface = element("div");
    surface.style.height = `${height}px`;
    clearTimeout(this.timer);
    this.chart?.dispose();
    this.chart = undefined;
    this.replaceChildren(element("div", { className: "legend" }, ...keys), surface);
    const paint = () => {
      this.chart = init(surface, null, { width, height, renderer: shapes > MOST_SVG_SHAPES ? "canvas" : "svg" });
      this.chart.setOption({
        ...option,
        animation: false,
        color: theme.series,
        textStyle: { fontFamily: style.fontFamily },
        tooltip: { confine: true, backgroundColor: theme.paper, borderColor: theme.line, ...option.tooltip },
      });
      if (onHover) surface.addEventListener("pointerenter", () => this.chart?.setOption(onHover), { once: true });
    };
    const paintWhenCalm = () => {
      this.timer = window.setTimeout(() => (this.closest("[aria-busy=true]") ? paintWhenCalm() : paint()), UNSEEN_DELAY_MS);
    };
    const { top, bottom } = surface.getBoundingClientRect();
    if (top < innerHeight && bottom > 0) paint();
    else paintWhenCalm();
  }
}

customElements.define("pod-chart", PodChart);

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const chart of document.querySelectorAll<PodChart>("pod-chart")) chart.redraw();
});

document.addEventListener("toggle", ({ target }) => {
  for (const chart of (target as Element).querySelectorAll<PodChart>("details[open] pod-chart:empty")) chart.redraw();
}, { capture: true });
