// Prints the time from moving a link slider to the next painted frame, in each view that has such sliders, and the CPU
// time of the page's own thread, which a busy machine does not inflate.
import { test } from "node:test";
import { inView } from "./harness";

const MOVES = 21;

for (const view of ["scale", "collective", "serve", "train"]) {
  test(view, (context) =>
    inView(view, async (page) => {
      await page.setViewportSize({ width: 1920, height: 1080 });
      const session = await page.context().newCDPSession(page);
      await session.send("Performance.enable", { timeDomain: "threadTicks" });
      const cpuTime = async () => (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")?.value ?? 0;
      const slider = await page.locator("[id='leaf.latency']").elementHandle();
      const [times, cpuTimes]: [number[], number[]] = [[], []];
      for (let move = 0; move < MOVES; move++) {
        await page.waitForTimeout(150);
        const before = await cpuTime();
        const time = await slider?.evaluate(async (input: HTMLInputElement, stop) => {
          const start = performance.now();
          await new Promise((painted) => {
            const observer = new MutationObserver(() => requestAnimationFrame(() => setTimeout(painted)));
            observer.observe(document.getElementById("report") as Node, { childList: true });
            input.valueAsNumber = stop;
            input.dispatchEvent(new Event("input"));
          });
          return performance.now() - start;
        }, move % 15);
        times.push(time ?? NaN);
        cpuTimes.push(1000 * ((await cpuTime()) - before));
      }
      const median = (values: number[]) => values.toSorted((a, b) => a - b)[MOVES >> 1]?.toFixed(0);
      context.diagnostic(`${view}: ${median(times)} ms, with ${median(cpuTimes)} ms of the page's CPU time`);
    }),
  );
}
