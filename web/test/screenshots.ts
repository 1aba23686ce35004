// Retakes the pictures in docs/images. Given a folder, and perhaps some commands, it writes their views there instead,
// at the width of a laptop and of a phone.
import { join } from "node:path";
import type { Page } from "playwright-core";
import type { Command } from "../src/app/client";
import { answer, browser, drop, example, go, ROOT, SITE, stop } from "./browser";

async function shoot(page: Page, path: string, fullPage = false): Promise<void> {
  await page.waitForFunction(() => !document.querySelector("pod-chart > div:last-child:empty"));
  await page.screenshot({ path, fullPage });
}

async function open(width: number, height: number): Promise<Page> {
  const page = await browser.newPage({ viewport: { width, height } });
  await page.goto(SITE);
  await answer(page, "podplan scale");
  return page;
}

const [folder, ...wanted] = process.argv.slice(2);
if (folder) {
  const commands: Command[] = await (await fetch(`${SITE}api/commands`)).json();
  for (const [width, height] of [[1280, 1200], [375, 800]] as const) {
    const page = await open(width, height);
    for (const name of wanted.length > 0 ? wanted : commands.map((command) => command.name)) {
      await go(page, name);
      await shoot(page, join(folder, `${name.replace(" ", "-")}-${width}.png`), true);
    }
  }
} else {
  const page = await open(1440, 900);
  await page.locator(".level").first().waitFor();
  await shoot(page, join(ROOT, "docs/images/ui-scale.png"));
  await drop(page, { "all_reduce.log": example("nccl/half-the-nics.log") });
  await answer(page, "nccl all_reduce.log");
  await page.selectOption("#option-system", "hgx-h100");
  await answer(page, "--system hgx-h100");
  await shoot(page, join(ROOT, "docs/images/ui-nccl.png"));
}
await stop();
