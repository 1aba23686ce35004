// The page's paths: no step that it offers lands on an error, and an error can be left.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import type { Page } from "playwright-core";
import type { Command } from "../src/app/client";
import { answer, assertRepeatable, drop, go, inView, press, ROOT, server, SITE, type } from "./harness";

const commands: Command[] = await (await fetch(`${SITE}api/commands`)).json();

/** Waits for the outcome of the last action. An answer whose file still lacks a value is an answer. */
async function assertAnswered(page: Page, what: string): Promise<void> {
  await page.locator("#report[aria-busy=false]").waitFor({ state: "attached" });
  assert.deepEqual(await page.locator("#problem:not(.unsaved) span").allInnerTexts(), [], what);
  assert.equal(await page.locator("#report .answer").count(), 1, what);
}

async function assertFits(page: Page, what: string): Promise<void> {
  for (const width of [375, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    const wide = await page.evaluate(() => {
      for (const fold of document.querySelectorAll("#report details")) fold.toggleAttribute("open", true);
      const boxes = [...document.querySelectorAll("html, header, #groups, #controls, main, .table")];
      return boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.textContent?.trim().slice(0, 60));
    });
    assert.deepEqual(wide, [], `${what}, at ${width} px`);
  }
}

test("every declaration is whole", () => {
  for (const { name, featured, options } of commands) {
    assert.deepEqual(featured.filter((one) => !options.some((option) => option.name === one)), [], name);
    assert.deepEqual(options.filter(({ type, takes }) => type === "input" && takes.length === 0), [], name);
  }
});

test("the first page is a worked answer, and its command line gives the same one, also with a typed time", () =>
  inView("", async (page) => {
    assert.match(await answer(page, "podplan scale"), /TP8/);
    await assertRepeatable(page);
    await page.locator("[data-option=measured]").evaluate((field) => field.closest("details")?.toggleAttribute("open", true));
    await page.getByLabel("Or type times").fill("16=32.74us");
    await answer(page, "--measured 16=32.74us");
    await assertRepeatable(page);
  }));

test("every view and example opens on an answer that fits the screen, and so does each step from a view", () =>
  inView("list", async (page) => {
    for (const { name } of commands) {
      await go(page, name);
      const steps = await page.locator("#toolbar > button").allInnerTexts();
      for (const step of steps) {
        await press(page, step);
        await assertAnswered(page, `${name}: ${step}`);
        await page.goBack();
        await answer(page, `podplan ${name}`);
      }
      await page.evaluate(() => sessionStorage.clear());
      if (steps.length > 0) await page.reload();
      await answer(page, `podplan ${name}`);
      await assertFits(page, name);
      for (const button of (await page.locator("button.example").all()).slice(1)) {
        const line = (await button.textContent()) ?? "";
        await button.dispatchEvent("click");
        await assertAnswered(page, line);
        await assertFits(page, line);
      }
    }
  }));

test("every topology can be chosen, one after another, and simulated", () =>
  inView("fabric/design", async (page) => {
    await type(page, "gpus", "64");
    await type(page, "radix", "32");
    for (const topology of await page.locator("#option-topology option").allInnerTexts()) {
      await page.selectOption("#option-topology", topology);
      await assertAnswered(page, topology);
      await answer(page, `--topology ${topology}`);
    }
    await press(page, "Simulate it");
    await answer(page, "fabric simulate");
  }));

test("a designed fabric goes into scale, serve and train in one step", () =>
  inView("fabric/design?gpus=128&oversubscription=3&radix=32&system=hgx-h200&save=ours.yaml", async (page) => {
    for (const [step, command] of [["Plan scaling with it", "scale"], ["Plan serving", "serve"], ["Plan training", "train"]] as const) {
      await press(page, step);
      await answer(page, new RegExp(`^podplan ${command} (?=.*hgx-h200)(?=.*ours\\.yaml)`));
      await page.goBack();
      await answer(page, "fabric design");
    }
  }));

test("a cluster's example gives way to a load, says what is made up, and hands on its fabric and its job", () =>
  inView("cluster", async (page) => {
    assert.equal(await page.locator(".made-up").count(), 0);
    await type(page, "rate", "100");
    await answer(page, /^(?!.*--global-batch).*--rate 100/);
    assert.match(await page.locator(".made-up").innerText(), /made-up Catalogue and GPU price/);
    await press(page, "Simulate it");
    await answer(page, /simulate.*--system cluster\.yaml/);
    await page.goBack();
    await answer(page, "podplan cluster");
    await press(page, "Plan serving");
    await answer(page, /^podplan serve(?!.*--input)(?=.*--system cluster\.yaml).*--rate 100/);
    assert.equal(await page.locator(".made-up").count(), 0);
  }));

test("a plan on one server asks for no more GPUs than it has", () =>
  inView("serve", async (page) => {
    await type(page, "gpus", "64");
    await drop(page, { "one.yaml": "format: 1\nextends: hgx-h100\nlevels: {leaf: null, spine: null}\n" });
    await answer(page, /--system one\.yaml.*--gpus 8 /);
    await go(page, "train");
    await answer(page, /--system one\.yaml.*--gpus 8 /);
  }));

test("Compare takes 1,024 GPUs", () =>
  inView("fabric/compare", async (page) => {
    await type(page, "gpus", "1024");
    await answer(page, "--gpus 1024");
  }));

test("Back undoes a whole drag or edit, and a reload keeps it", () =>
  inView("scale", async (page) => {
    const before = await answer(page, "podplan scale");
    const { x = 0, y = 0, width = 0 } = (await page.locator("[id='node.latency']").boundingBox()) ?? {};
    await page.mouse.move(x + width / 2, y + 8);
    await page.mouse.down();
    await page.mouse.move(x + width, y + 8, { steps: 6 });
    await page.mouse.up();
    const flipped = await answer(page, "--set node.latency=100us");
    assert.notEqual(flipped, before);
    await page.locator("#option-batch").pressSequentially("128");
    await answer(page, "--batch 128");
    await page.goBack();
    assert.equal(await answer(page, /131064 --set node\.latency=100us$/), flipped);
    await page.reload();
    assert.equal(await answer(page, "--set node.latency=100us"), flipped);
    await page.goBack();
    assert.equal(await answer(page, /131064$/), before);
  }));

test("a slider is off beside a list, and those for links say where the links are", () =>
  inView("train", async (page) => {
    await type(page, "gpus", "64,256");
    assert.equal(await page.getByLabel("GPUs slider").isDisabled(), true);
    await page.locator(".level").first().waitFor();
    assert.deepEqual(await page.locator(".level b").allInnerTexts(), ["Inside a node", "Across nodes", "Across nodes"]);
  }));

test("the fields that a job needs are in sight, and a script can be downloaded from the start", () =>
  inView("list", async (page) => {
    const needed = { "fabric compare": ["model", "collective"], "fabric simulate": ["fail"], "fabric import": ["system", "port"], "nccl-job": ["hosts"] };
    for (const [view, options] of Object.entries(needed)) {
      await go(page, view);
      for (const option of options) assert.ok(await page.locator(`#option-${option}`).isVisible(), `${view} ${option}`);
    }
    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "↓ nccl-job.sh")]);
    assert.match(readFileSync(await download.path(), "utf8"), /^#!.*#SBATCH/s);
  }));

test("an error stands beside its field, names fields and not flags, and can be cleared", () =>
  inView("scale?model=Qwen/Qwen3-32B&system=hgx-h100&no-such-option=1", async (page) => {
    await press(page, "Start again");
    await answer(page, "podplan scale");
    await type(page, "batch", "-3");
    await page.locator("#option-batch-error", { hasText: /range/ }).waitFor();
    await press(page, "Clear Batch");
    await answer(page, /131064$/);
    assert.equal(await page.locator("#option-batch-error").textContent(), "");
    await page.evaluate(() => (location.hash = "nccl-job?purpose=pairs"));
    await page.locator("#problem button.field-name", { hasText: "Hosts" }).first().click();
    assert.doesNotMatch(await page.locator("#problem, #option-hosts-error").allInnerTexts().then(String), /--/);
    await page.keyboard.type("gpu[1-4]");
    await answer(page, "gpu[1-4]");
  }));

const post = (body: object, request: RequestInit = {}) =>
  fetch(`${SITE}api/run`, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), ...request });

test("the server drops work whose client has left", { skip: process.platform !== "linux" }, async () => {
  // In hundredths of a second.
  const cpuTime = () => readFileSync(`/proc/${server.pid}/stat`, "utf8").split(" ").slice(13, 15).reduce((sum, ticks) => sum + Number(ticks), 0);
  const options = { fabric: "f.yaml", collective: "all_to_all", jobs: 2, placement: "scattered", routing: "ecmp" };
  const design = await (await post({ command: "fabric design", options: { gpus: 1024, radix: 32, save: "f.yaml" } })).json();
  const client = new AbortController();
  const start = cpuTime();
  let ended = false;
  const request = post({ command: "fabric simulate", options, files: design.files }, { signal: client.signal }).finally(() => (ended = true));
  while (cpuTime() < start + 20 && !ended) await setTimeout(10);
  client.abort();
  await assert.rejects(request);
  const left = cpuTime();
  for (let last = -1; last !== cpuTime(); await setTimeout(300)) last = cpuTime();
  assert.ok(cpuTime() - left < 50, `it ran on for ${(cpuTime() - left) / 100} s`);
});

test("the server reads no path that a request names, and answers only its own page", async () => {
  const question = { command: "fabric simulate", options: { fabric: join(ROOT, "examples/fabric.yaml"), collective: "all_reduce" } };
  const refusal = await post(question);
  assert.equal(refusal.status, 400);
  assert.match((await refusal.json()).error, /fabric\.yaml/);
  assert.equal((await post(question, { headers: { Origin: "http://elsewhere.example" } })).status, 403);
});
