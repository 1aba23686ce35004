// The parts of index.html round the form: tabs, toolbar, notices, problem and report.
import { element } from "../dom";
import type { Command } from "./client";
import { bareButton } from "./control";
import { linkTo } from "./question";
import { viewOf } from "./views";

export interface Action {
  label: string;
  /** Actions with the same one share a menu. */
  menu?: string;
  act(): void;
}

/** The folds of reports that the user has opened, by title. They stay open from one answer to the next. */
const unfolded = new Set<string>();

// The report dims if the next takes this long. A delayed CSS transition would repaint it on every move of a slider.
const LATE_MS = 300;
let lateTimer = 0;

export function part(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`index.html has no #${id}`);
  return found;
}

function link(command: Command, words: string, current: boolean): HTMLElement {
  return element("a", { href: linkTo(command.name), ariaCurrent: current ? "page" : null }, words);
}

export function showView(commands: Command[], current: Command, form: HTMLElement): void {
  const tabOf = ({ name }: Command) => viewOf(name).tab;
  const firsts = commands.filter((command) => commands.find((one) => tabOf(one) === tabOf(command)) === command);
  const siblings = commands.filter((command) => tabOf(command) === tabOf(current));
  const tabs = siblings.map((command) => link(command, viewOf(command.name).title, command === current));
  part("groups").replaceChildren(...firsts.map((first) => link(first, tabOf(first), siblings.includes(first))));
  part("controls").replaceChildren(element("nav", { hidden: tabs.length < 2 }, ...tabs), element("p", {}, current.summary), form);
  for (const id of ["toolbar", "notices", "problem", "report", "verdict"]) part(id).replaceChildren();
  document.title = `podplan ${current.name}`;
}

/** The toolbar belongs to the answer that is shown, so it waits for the next. */
export function showBusy(busy: boolean): void {
  part("report").ariaBusy = String(busy);
  part("toolbar").inert = busy;
  clearTimeout(lateTimer);
  part("report").classList.remove("late");
  if (busy) lateTimer = window.setTimeout(() => part("report").classList.add("late"), LATE_MS);
}

/** It stays until it is dismissed, or the view changes. Returns its text. */
export function showNotice(message: string): HTMLElement {
  const text = element("span", {}, message);
  const notice: HTMLElement = element("p", { className: "warning" }, text, bareButton("×", "Dismiss", () => notice.remove()));
  [...part("notices").children].find((old) => old.textContent === notice.textContent)?.remove();
  part("notices").append(notice);
  return text;
}

const button = ({ label, act }: Action, className = "") => element("button", { className, onclick: act }, label);

function menu(title: string, actions: Action[]): HTMLElement {
  const select = element("select", { ariaLabel: title }, ...[`${title}…`, ...actions.map(({ label }) => label)].map((words) => element("option", {}, words)));
  select.onchange = () => actions[select.selectedIndex - 1]?.act();
  return select;
}

/**
 * `tone` is "needed" where the question only lacks a value, and "unsaved" beside an answer. Otherwise an earlier
 * report stays, dimmed, so that the page does not jump while a value is half typed.
 */
export function showProblem(message: string, remedies: Action[], tone: "error" | "needed" | "unsaved"): void {
  part("problem").replaceChildren(element("span", {}, message), ...remedies.map((remedy) => button(remedy)));
  part("problem").className = tone;
  if (tone === "unsaved") return;
  part("verdict").textContent = message;
  part("report").inert = true;
  part("toolbar").replaceChildren();
}

function copyButton(code: Element): HTMLElement {
  const copy = element("button", { hidden: !isSecureContext }, "Copy");
  copy.onclick = async () => {
    await navigator.clipboard.writeText(code.textContent ?? "");
    copy.textContent = "Copied";
  };
  return copy;
}

function keepFolded(fold: HTMLDetailsElement): void {
  const title = fold.querySelector("summary")?.textContent ?? "";
  fold.open = unfolded.has(title);
  fold.ontoggle = () => (fold.open ? unfolded.add(title) : unfolded.delete(title));
}

/** `html` is the binary's, which has escaped every text in it. `prepare` may change the report before it is shown. */
export function showReport(html: string, prepare: (report: HTMLElement) => void, steps: Action[], downloads: Action[]): void {
  const menus = [...new Set(steps.map((step) => step.menu ?? ""))].filter(Boolean);
  part("problem").replaceChildren();
  part("toolbar").replaceChildren(
    ...steps.filter((step) => !step.menu).map((step, i) => button(step, i === 0 ? "primary" : "")),
    ...menus.map((title) => menu(title, steps.filter((step) => step.menu === title))),
    element("span", { className: "downloads" }, ...downloads.map((one) => button(one))),
  );
  const fresh = element("div", { innerHTML: html });
  fresh.querySelectorAll("details").forEach(keepFolded);
  prepare(fresh);
  for (const code of fresh.querySelectorAll("pre > code")) code.after(copyButton(code));
  const report = part("report");
  // Charts measure the page as they arrive, one by one; a shorter page in between would lose the scroll position.
  report.style.minHeight = `${report.offsetHeight}px`;
  report.replaceChildren(...fresh.children);
  report.style.minHeight = "";
  report.inert = false;
  part("verdict").textContent = report.querySelector(".answer")?.textContent ?? "";
}

export function download(name: string, content: Blob): void {
  const url = URL.createObjectURL(content);
  element("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
