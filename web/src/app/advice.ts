// Messages are written for the command line. On the page, the flags in them become the fields that they stand for.
import { element } from "../dom";
import { optionNamed } from "./catalogue";
import type { Command } from "./client";
import { capitalised, labelOf } from "./views";

const FLAG = /(?<![\w-])(--[a-z][a-z\d-]*[a-z\d]|-o(?: FILE)?(?![\w-]))/;

/** The flags that every command has, which are buttons or folds here. */
const BUTTONS: Record<string, string> = { json: "↓ JSON", csv: "↓ CSV", html: "↓ Report", details: "the details below" };

/** `reveal` shows the field of an option. Whole commands, such as a launch, are left as they are. */
export function nameFields(root: HTMLElement, command: Command, reveal: (option: string) => void): void {
  const convert = (flag: string): Node | string => {
    const name = flag.startsWith("-o") ? "save" : flag.slice(2);
    const option = optionNamed(command, name);
    if (!option) return BUTTONS[name] ?? flag;
    return element("button", { className: "bare field-name", onclick: () => reveal(name) }, labelOf(option));
  };
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts: Text[] = [];
  while (walker.nextNode()) texts.push(walker.currentNode as Text);
  for (const text of texts.filter(({ data }) => FLAG.test(data))) {
    const isCommand = text.parentElement?.closest("code") && !text.data.startsWith("-");
    if (isCommand || text.parentElement?.closest("pre, pod-chart")) continue;
    text.replaceWith(...text.data.split(FLAG).map((piece, i) => (i % 2 === 0 ? piece : convert(piece))));
  }
  for (const title of root.querySelectorAll("th")) if (title.textContent === "Flag") title.textContent = "Field";
  for (const cell of root.querySelectorAll<HTMLElement>("td[data-title=Flag]")) cell.dataset.title = "Field";
}

/** Puts a warning under a report's command line, which names `options` by their flags. */
export function warnOfMadeUp(report: HTMLElement, options: string[]): void {
  if (options.length === 0) return;
  const flags = options.map((name) => `--${name}`).join(" and ");
  const words = `This answer uses the example's made-up ${flags}. Give your own.`;
  report.querySelector("pre.command")?.after(element("p", { className: "warning made-up" }, words));
}

/** For a message that stands beside what it is about: "--size: is needed." gives "Is needed." */
export function withoutPlace(message: string, ...places: string[]): string {
  const place = places.find((one) => message.startsWith(`${one}: `));
  return place ? capitalised(message.slice(place.length + 2)) : message;
}
