// A running `podplan ui` and a headless Chromium, and what a user does with them.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { chromium, type Page } from "playwright-core";

export const ROOT = resolve("..");
export const PODPLAN = process.env.PODPLAN ?? resolve(ROOT, "build/podplan");

const scratch = mkdtempSync(join(tmpdir(), "podplan-"));
export const server = spawn(PODPLAN, ["ui", "--port", "0"], { stdio: ["ignore", "pipe", "inherit"] });
process.on("exit", () => {
  server.kill();
  rmSync(scratch, { recursive: true });
});
const [greeting] = await once(createInterface(server.stdout), "line");
export const SITE = /http\S+/.exec(greeting)?.[0] ?? "";

export const browser = await chromium.launch({ executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim() });

export async function stop(): Promise<void> {
  await browser.close();
  server.kill();
}

export const example = (name: string) => readFileSync(join(ROOT, "examples", name), "utf8");

/** Content by path. */
export type Tree = Record<string, string | Buffer>;

/** Returns a new folder that holds them. */
export function onDisk(files: Tree): string {
  const folder = mkdtempSync(join(scratch, "files-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** The report's first line, once the command line under it matches. */
export async function answer(page: Page, command: string | RegExp): Promise<string> {
  await page.locator("#report[aria-busy=false]:not([inert]) pre.command code", { hasText: command }).waitFor();
  return page.locator("#report .answer").innerText();
}

/** Drags real files, and the folders that their paths start with, from the disk. */
export async function drop(page: Page, files: Tree, target = "main"): Promise<void> {
  const folder = onDisk(files);
  const tops = new Set(Object.keys(files).map((name) => join(folder, name.split("/")[0] ?? "")));
  await page.locator(target).scrollIntoViewIfNeeded();
  const { x = 0, y = 0 } = (await page.locator(target).boundingBox()) ?? {};
  const session = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"] as const) {
    await session.send("Input.dispatchDragEvent", { type, x: x + 5, y: y + 5, data: { items: [], files: [...tops], dragOperationsMask: 1 } });
  }
}

export async function paste(page: Page, target: string, text: string): Promise<void> {
  await page.locator(target).evaluate((box, pasted) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", pasted);
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, text);
}

/** Types into an option's box, wherever it is folded, and leaves the box. */
export async function type(page: Page, option: string, text: string): Promise<void> {
  const box = page.locator(`#option-${option}`);
  await box.evaluate((input) => input.closest("details")?.toggleAttribute("open", true));
  await box.fill(text);
  await box.blur();
}

export async function press(page: Page, name: string): Promise<void> {
  await page.locator("#report[aria-busy=false]").waitFor({ state: "attached" });
  await page.getByRole("button", { name, exact: true }).click();
}

/** Follows a tab's link. */
export async function go(page: Page, command: string): Promise<string> {
  await page.evaluate((hash) => (location.hash = hash), command.replace(" ", "/"));
  return answer(page, new RegExp(`^podplan ${command}( |$)`));
}
