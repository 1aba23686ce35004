// Reports and their charts, on the page and in a saved file.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { labelled, shortened } from "../src/charts/labels";
import { answer, drop, example, inView, onDisk, pairLog, PODPLAN, type, visit } from "./harness";

const HOSTILE = "<script>alert(1)</script><img/src=x/onerror=alert(2)>";

/** The texts that the chart with this title draws. */
async function chartTexts(page: Page, title: RegExp): Promise<string[]> {
  const texts = page.locator("figure", { has: page.locator("figcaption", { hasText: title }) }).first().locator("svg text");
  await texts.first().waitFor({ state: "attached" });
  return texts.allTextContents();
}

test("labels keep the part of a name that differs, and every suspect", () => {
  assert.deepEqual(shortened(["gpu1", "gpu10"]), ["gpu1", "gpu10"]);
  assert.deepEqual(shortened(["prod-h100-node-101.dc.example", "prod-h100-node-102.dc.example"]), ["…101", "…102"]);
  assert.deepEqual([...labelled(12, [5], 4)].sort((a, b) => a - b), [0, 5]);
});

test("a heat map of long names sorts them as numbers and labels the suspect, and one of many runs can be opened", () =>
  inView("nccl", async (page) => {
    const host = (i: number) => `production-h100-worker-${(i % 96) + 1}.cluster.example`;
    const logs = Array.from({ length: 96 }, (_, i) => [`logs/${i}.log`, pairLog(host(i), host(i + 1), i === 56 || i === 57 ? 0.5 : 1)]);
    await drop(page, Object.fromEntries(logs));
    assert.match(await answer(page, "nccl logs"), /worker-58/);
    const hosts = (await chartTexts(page, /pair|host/i)).filter((text) => text.startsWith("…")).map((text) => Number(text.slice(1)));
    const axis = hosts.slice(0, hosts.findIndex((number, i) => number < (hosts[i - 1] ?? 0)));
    assert.ok(axis.length > 10 && axis.includes(58), String(hosts));
    await page.locator("#toolbar select").selectOption({ index: 1 });
    await answer(page, "--run");
    assert.ok((await chartTexts(page, /by size/)).length > 0);
  }));

test("six runs of different tests still get charts", () =>
  inView("nccl", async (page) => {
    const names = ["all_gather-4n.log", "all_reduce-1n.log", "all_reduce-4n.log"];
    await drop(page, { "six.log": [...names, ...names].map((name) => example(`calibrate/${name}`)).join("\n") });
    await answer(page, "nccl six.log");
    assert.ok((await chartTexts(page, /./)).length > 0);
  }));

test("a failed switch is named and marked", () =>
  inView("fabric/simulate", async (page) => {
    await type(page, "fail", "spine2");
    await answer(page, "--fail spine2");
    assert.ok((await chartTexts(page, /fabric|load|link/i)).includes("spine2 failed"));
  }));

test("each system has its price beside it, and a comparison of costs charts them", () =>
  inView("serve", async (page) => {
    await type(page, "price", "2.5");
    await page.getByLabel("Compare with").selectOption("hgx-b200");
    await answer(page, /^(?!.*--price).*hgx-b200/);
    await page.getByLabel("Price of a GPU-hour, hgx-b200").fill("5");
    await answer(page, "--price 2.5 --price 5");
    assert.ok((await chartTexts(page, /cost/i)).some((text) => text.includes("b200")));
  }));

test("the replay's chart keeps a loan of five minutes in a day", () =>
  inView("pool/replay", async (page) => {
    const trace = ["node a 80GB", "node b 80GB", "0s arrive long b 1GB", "613min arrive brief a 110GB", "618min depart brief", "1440min depart long"];
    await drop(page, { "day.txt": trace.join("\n") });
    await answer(page, "replay day.txt");
    const figures = await page.locator("pod-chart").evaluateAll((charts) => charts.map((chart) => JSON.parse(chart.dataset.figure ?? "")));
    const points: number[][] = figures.flatMap(({ series = [] }) => series.flatMap(({ points = [] }) => points));
    assert.ok(points.some(([, y]) => y === 30e9));
  }));

test("a span of the pipeline's timeline has its tooltip", () =>
  inView("train", async (page) => {
    await page.evaluate(() => document.querySelectorAll("#report details").forEach((fold) => fold.toggleAttribute("open", true)));
    const chart = page.locator("pod-chart[data-figure*='\"timeline\"'] > div:has(svg, canvas)").first();
    const { width = 0 } = (await chart.boundingBox()) ?? {};
    for (let x = width / 2; x < width && !(await page.locator(".tip").count()); x += 7) await chart.hover({ position: { x, y: 26 } });
    assert.match(await page.locator(".tip").innerText(), /Starts[^]*Takes/);
  }));

test("details are folded on the page, and one that is opened stays open", () =>
  inView("scale", async (page) => {
    const assumptions = page.locator("#report details", { hasText: "Assumptions" }).locator("li").first();
    assert.equal(await assumptions.isVisible(), false);
    await page.locator("#report summary", { hasText: "Assumptions" }).click();
    await type(page, "batch", "4");
    await answer(page, "--batch 4");
    assert.equal(await assumptions.isVisible(), true);
  }));

test("markup in a host's or a file's name stays text", () =>
  inView("nccl", async (page) => {
    const hosts = [HOSTILE, "b", "c", "d"];
    const pairs = hosts.flatMap((first, i) => hosts.slice(i + 1).map((second) => pairLog(first, second, i === 0 ? 0.5 : 1)));
    await drop(page, Object.fromEntries(pairs.map((log, i) => [`<b>${i}.log`, log])));
    await answer(page, "<b>0.log");
    await page.locator("pod-chart svg").first().hover();
    assert.match(await page.locator("#report").innerText(), /<script>/);
    assert.equal(await page.locator("main img, aside img, b:text('.log')").count(), 0);
  }));

test("a saved report draws its charts from its one file, and shows its details", async () => {
  const report = join(onDisk({}), "report.html");
  const input = example("nccl/healthy.log").replaceAll("gpu01", HOSTILE);
  execFileSync(PODPLAN, ["nccl", "-", "--system", "hgx-h100", "--html", report], { input });
  await visit(pathToFileURL(report).href, async (page) => {
    assert.match(await page.locator(".answer").innerText(), /healthy/i);
    await page.locator("pod-chart svg").first().hover();
    assert.equal(await page.locator("img, details:not([open])").count(), 0);
  });
});
