// What the tests of one file share.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { after } from "node:test";
import type { Page } from "playwright-core";
import { browser, example, onDisk, PODPLAN, SITE, stop, type Tree } from "./browser";

export * from "./browser";

after(stop);

/** Fails if the page logs an error, opens a dialog, or asks for anything but its own server or file. */
export async function visit(url: string, steps: (page: Page) => Promise<void>): Promise<void> {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
  const page = await context.newPage();
  page.setDefaultTimeout(Number(process.env.PAGE_TIMEOUT_MS ?? 20_000));
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => line.type() === "error" && !line.text().includes("status of 400") && faults.push(line.text()));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(SITE) || request.url() === url || faults.push(request.url()));
  await page.goto(url);
  try {
    await steps(page);
  } catch (error) {
    const shown = await page.locator("#notices, #problem, .answer").allInnerTexts();
    throw new Error(`At ${page.url()}, which shows: ${[...faults, ...shown].join(" ")}`, { cause: error });
  } finally {
    await context.close();
  }
  assert.deepEqual(faults, []);
}

/** Opens a view, given as in a URL, and waits for its first outcome. */
export function inView(view: string, steps: (page: Page) => Promise<void>): Promise<void> {
  return visit(`${SITE}#${view}`, async (page) => {
    await page.locator("#report[aria-busy=false]").waitFor({ state: "attached" });
    await steps(page);
  });
}

/** Checks that the command line under the answer gives that answer too, in a folder that holds `files`. */
export async function assertRepeatable(page: Page, files: Tree = {}): Promise<void> {
  const line = await page.locator("#report pre.command code").innerText();
  const { stdout } = spawnSync("sh", ["-c", line.replace("podplan", '"$0"'), PODPLAN], { cwd: onDisk(files), encoding: "utf8" });
  const plain = (text: string) => text.replaceAll("`", "").replace(/\s+/g, " ");
  const verdict = plain(await page.locator("#report .answer").innerText());
  assert.equal(plain(stdout).slice(0, verdict.length), verdict);
}

/** The text of a file in the workspace. */
export async function stored(page: Page, name: string): Promise<string> {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: `Download ${name}`, exact: true }).click()]);
  return (await (await download.createReadStream()).toArray()).join("");
}

/** What a test of two hosts prints, if they reach `share` of the usual rate. */
export function pairLog(first: string, second: string, share = 1): string {
  const log = example("nccl/pairs/gpu01+gpu02.log").replace(/gpu0[12]/g, (host) => (host === "gpu01" ? first : second));
  const half = (time: string, algbw: string, busbw: string) =>
    [Number(time) / share, Number(algbw) * share, Number(busbw) * share].map((figure) => `  ${figure.toFixed(2)}`).join("");
  return log.replace(/ +(\d+\.\d+) +(\d+\.\d+) +(\d+\.\d+)/g, (_, time, algbw, busbw) => half(time, algbw, busbw));
}

export function config(layers: number): string {
  return JSON.stringify({ model_type: "llama", num_hidden_layers: layers, hidden_size: 4096, num_attention_heads: 32, intermediate_size: 8192, vocab_size: 32000 });
}
