// The workspace: no answer comes from fewer or other files than it names.
import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { answer, assertRepeatable, config, drop, example, go, inView, pairLog, paste, press, SITE, stored, type } from "./harness";

const listed = (page: Page) => page.locator("#workspace .file").evaluateAll((rows) => rows.map((row) => row.dataset.path));
const summary = (page: Page, path: string) => page.locator(`#workspace [data-path='${path}'] small`).innerText();
const [GOOD, SLOW] = [pairLog("a", "b"), pairLog("a", "b", 0.09)];

test("a log and a baseline of the same name stay two files, as do folders", () =>
  inView("nccl", async (page) => {
    await drop(page, { "all_reduce.log": SLOW });
    await answer(page, "nccl all_reduce.log");
    await drop(page, { "all_reduce.log": GOOD }, "[data-option=baseline]");
    assert.doesNotMatch(await answer(page, "nccl all_reduce.log --baseline all_reduce-2.log"), /^healthy|100%/i);
    await assertRepeatable(page, { "all_reduce.log": SLOW, "all_reduce-2.log": GOOD });
    await press(page, "Remove all_reduce-2.log");
    await answer(page, /nccl all_reduce\.log$/);
    await drop(page, { "logs/a.log": SLOW });
    await answer(page, "nccl logs");
    await drop(page, { "more.log": SLOW }, "[data-option=logs]");
    await answer(page, "nccl logs more.log");
    await press(page, "Leave out more.log");
    await answer(page, /nccl logs$/);
    await drop(page, { "logs/a.log": GOOD }, "[data-option=baseline]");
    await answer(page, "nccl logs --baseline logs-2");
    await assertRepeatable(page, { "logs/a.log": SLOW, "logs-2/a.log": GOOD });
  }));

test("a second config.json leaves the first, and a dropped model follows to every view", () =>
  inView("serve", async (page) => {
    await go(page, "scale");
    await drop(page, { "config.json": config(4) });
    const first = await answer(page, "--model config.json");
    await drop(page, { "config.json": config(40) });
    assert.notEqual(await answer(page, "--model config-2.json"), first);
    assert.match(await summary(page, "config-2.json"), /40 layers, 6.97 B, bf16/);
    for (const view of ["serve", "train", "model"]) {
      await go(page, view);
      await answer(page, "config-2.json");
    }
    await go(page, "scale");
    await drop(page, { "config.json": config(4) });
    assert.equal(await answer(page, "--model config.json"), first);
    assert.deepEqual((await listed(page)).sort(), ["config-2.json", "config.json"]);
  }));

test("32 large logs outlast a reload, and reach another tab", () =>
  inView("nccl", async (page) => {
    const chatter = "# a line of a launcher's chatter\n".repeat(9000);
    const host = (i: number) => `host${i % 32}`;
    const logs = Array.from({ length: 32 }, (_, i) => [`${i}.log`, pairLog(host(i), host(i + 1), i === 29 || i === 30 ? 0.5 : 1) + chatter]);
    await drop(page, Object.fromEntries(logs));
    const verdict = await answer(page, "31.log");
    assert.match(verdict, /host30/);
    await page.reload();
    assert.equal(await answer(page, "31.log"), verdict);
    const other = await page.context().newPage();
    await other.goto(`${SITE}#list`);
    await press(other, "Remove 7.log");
    await page.locator("#workspace summary", { hasText: "(31)" }).waitFor();
  }));

test("where the browser stores nothing, the page says so and still answers", () =>
  inView("nccl", async (page) => {
    await page.evaluate(() => {
      IDBObjectStore.prototype.put = () => {
        throw new DOMException("full", "QuotaExceededError");
      };
    });
    await drop(page, { "a.log": GOOD });
    await answer(page, "nccl a.log");
    assert.match(await page.locator("#notices").innerText(), /only until the page is reloaded/);
  }));

test("a checkpoint keeps its hf_quant_config.json, which no other model gets", () =>
  inView("model", async (page) => {
    const quantised = { "ckpt/config.json": config(40), "ckpt/hf_quant_config.json": '{"quantization": {"quant_algo": "NVFP4"}}' };
    await drop(page, { ...quantised, "ckpt/model.safetensors": Buffer.alloc(60 << 20), "ckpt/tokenizer.json": "{}" });
    await answer(page, "model ckpt/config.json");
    await assertRepeatable(page, quantised);
    assert.match(await summary(page, "ckpt"), /nvfp4/);
    await drop(page, { "config.json": config(4) });
    await answer(page, "model config.json");
    await drop(page, { "config.json": config(8), "hf_quant_config.json": quantised["ckpt/hf_quant_config.json"] });
    await answer(page, "model added/config.json");
    assert.match(await summary(page, "added"), /8 layers.*nvfp4/);
    assert.match(await summary(page, "config.json"), /4 layers.*bf16/);
  }));

test("what a command saves is in every menu at once, and the next view reads its latest content", () =>
  inView("system", async (page) => {
    await type(page, "save", "ours.yaml");
    await answer(page, "--save ours.yaml");
    await go(page, "scale");
    await page.selectOption("#option-system", "ours.yaml");
    const before = await answer(page, "--system ours.yaml");
    await go(page, "system");
    await type(page, "set", "gpu.memory_bandwidth=1TB/s");
    await answer(page, "1TB/s");
    assert.notEqual(await go(page, "scale"), before);
    await assertRepeatable(page, { "ours.yaml": await stored(page, "ours.yaml") });
    assert.deepEqual(await listed(page), ["ours.yaml"]);
  }));

test("no command replaces a file that the user brought, or a fit from other logs", () =>
  inView("nccl", async (page) => {
    const brought = "format: 1\nextends: hgx-h200\n";
    await drop(page, { "calibrated.yaml": brought });
    await answer(page, "--system calibrated.yaml");
    await drop(page, { "ours.log": example("nccl/healthy.log") });
    await page.selectOption("#option-system", "hgx-h100");
    await answer(page, "nccl ours.log --system hgx-h100");
    await press(page, "Calibrate from this");
    await answer(page, /calibrate ours\.log.*--save calibrated-2\.yaml/);
    const fit = await stored(page, "calibrated-2.yaml");
    await page.evaluate(() => sessionStorage.clear());
    await page.goto(`${SITE}?again#calibrate`);
    await answer(page, "calibrate examples/");
    await page.evaluate(() => (location.hash = "calibrate?logs=examples/calibrate&save=calibrated-2.yaml"));
    await answer(page, "--save calibrated-2-2.yaml");
    assert.equal(await stored(page, "calibrated-2.yaml"), fit);
    assert.equal(await stored(page, "calibrated.yaml"), brought);
  }));

test("a second topology inherits nothing that was said of the first", () =>
  inView("fabric/import", async (page) => {
    await drop(page, { "first.txt": example("topology/nvidia-smi.txt") });
    await answer(page, "import first.txt");
    assert.match(await page.locator("#problem").innerText(), /^Nothing is saved yet/);
    assert.deepEqual(await listed(page), ["first.txt"]);
    await page.selectOption("#option-system", "hgx-h100");
    await type(page, "port", "400Gb/s");
    await type(page, "nics-per-node", "8");
    await answer(page, /(?=.*--save)(?=.*--nics-per-node 8)/);
    const twoNics = example("topology/nvidia-smi.txt").split("\n").filter((line) => !/^\s*NIC[1-35-7]/.test(line));
    await drop(page, { "second.txt": twoNics.map((line) => line.split("\t").filter((_, i) => ![10, 11, 12, 14, 15, 16].includes(i)).join("\t")).join("\n") });
    await answer(page, "import second.txt");
    assert.match(await page.locator("#notices").innerText(), /Cleared.*first\.txt.*NICs per node/);
    await type(page, "port", "400Gb/s");
    await answer(page, "--save imported-2.yaml");
    assert.match(await summary(page, "imported-2.yaml"), /2 NICs/);
    assert.match(await summary(page, "imported.yaml"), /8 NICs/);
    await press(page, "Plan serving");
    await answer(page, "--system imported-2.yaml");
  }));

test("a first paste keeps the chosen system, and calibrating keeps its settings", () =>
  inView("nccl", async (page) => {
    await page.selectOption("#option-system", "hgx-h200");
    await page.selectOption("#option-system", "hgx-h100");
    await type(page, "set", "leaf.latency=4us");
    await paste(page, "[data-option=logs] textarea", example("nccl/healthy.log"));
    await answer(page, "nccl pasted.txt --system hgx-h100 --set leaf.latency=4us");
    await press(page, "Calibrate from this");
    await answer(page, /calibrate pasted\.txt --system hgx-h100 --set leaf\.latency=4us/);
    await press(page, "Plan scaling with it");
    assert.match(await answer(page, "--system calibrated.yaml"), /TP\d/);
  }));

test("each kind of file opens a view that reads it", () =>
  inView("model", async (page) => {
    await type(page, "save", "saved.yaml");
    await answer(page, "--save saved.yaml");
    const fabric = example("fabric.yaml");
    const drops: [view: string, name: string, text: string, command: RegExp][] = [
      ["nccl", "model.yaml", await stored(page, "saved.yaml"), /scale --model model\.yaml/],
      ["scale", "parts.yaml", example("parts.yaml"), /fabric design.*--catalogue parts\.yaml/],
      ["fabric compare", "a.yaml", fabric, /fabric compare.*--fabric a\.yaml/],
      ["train", "b.yaml", fabric, /train.*b\.yaml/],
      ["nccl", "c.yaml", fabric, /fabric simulate.*c\.yaml/],
      ["scale", "topology.conf", example("topology/slurm-tree.conf"), /fabric import topology\.conf/],
      ["pool", "pool.yaml", example("pool.yaml"), /pool pool\.yaml/],
      ["scale", "requests.csv", `timestamp,input_tokens,output_tokens\n${[0, 1, 2, 3].map((time) => `${time}.5,900,100\n`).join("")}`, /serve replay requests\.csv/],
      ["scale", "trace.txt", example("pool-trace.txt"), /pool replay trace\.txt/],
    ];
    for (const [view, name, text, command] of drops) {
      await go(page, view);
      await drop(page, { [name]: text });
      await answer(page, command);
    }
  }));

test("a dropped result or training log is explained, and one press calibrates from it", () =>
  inView("scale", async (page) => {
    await drop(page, { "train.log": example("explain/megatron.log") });
    await answer(page, /^podplan explain train\.log$/);
    await drop(page, { "runs.csv": example("explain/runs.csv") });
    await answer(page, /^podplan explain runs\.csv$/);
    await page.selectOption("#option-system", "hgx-h100");
    await answer(page, "--system hgx-h100");
    await press(page, "Calibrate from this");
    await answer(page, /calibrate runs\.csv.*--save calibrated\.yaml/);
    await press(page, "Plan serving");
    await answer(page, /serve.*--system calibrated\.yaml/);
  }));

test("logs that come with a topology open fleet", () =>
  inView("scale", async (page) => {
    const logs = [1, 2, 3, 4].map((i) => [`logs/${i}.log`, pairLog(`n${i}`, `n${(i % 4) + 1}`, i <= 2 ? 0.5 : 1)]);
    const topology = "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[3-4]\nSwitchName=top Switches=a,b\n";
    await drop(page, { ...Object.fromEntries(logs), "topology.conf": topology });
    assert.match(await answer(page, /fleet logs .*--topology topology\.conf/), /n2/);
  }));

test("a mix of jobs brings the model that it names", () =>
  inView("scale", async (page) => {
    await drop(page, { "ours.json": config(8) });
    await answer(page, "--model ours.json");
    await drop(page, { "jobs.yaml": "format: 1\njobs:\n  - {model: ours.json, tpot: 30ms}\n" });
    await answer(page, /^podplan cluster(?!.*--model).*--jobs jobs\.yaml/);
  }));

test("a file that cannot be read says why, and blocks nothing", () =>
  inView("scale", async (page) => {
    await drop(page, { "config.json": '{"model_type": "llama", "hidden_size": 4096}' });
    await page.locator("#notices", { hasText: /config\.json.*(layers|heads|vocab)/ }).waitFor();
    await answer(page, "scale --model Qwen");
    const logs = Object.fromEntries(Array.from({ length: 10 }, (_, i) => [`${i}.log`, pairLog(`a${i}`, `b${i}`)]));
    await drop(page, { ...logs, "slurm-4411.out": "srun: job 4411 queued\n", "wide.log": Buffer.from(GOOD, "utf16le") });
    await answer(page, /nccl( \d\.log){10}$/);
    assert.match(await page.locator("#notices").innerText(), /slurm-4411\.out[^]*wide\.log.*UTF-8/);
  }));
