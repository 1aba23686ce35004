// What the controls of a form share.
import { element } from "../dom";
import type { Receiver } from "./intake";
import type { Options } from "./question";
import type { Workspace } from "./workspace";

/** A drag or typing is ongoing until it is finished, and Back undoes it whole. A choice is made at once. */
export type Edit = "ongoing" | "finished" | "chosen";

export interface FieldHost {
  workspace: Workspace;
  presets: Record<"model" | "system", string[]>;
  change(changes: Options, edit: Edit): void;
  /** Gives a field files that are in the workspace. */
  use(paths: string[], field: string): void;
  receive: Receiver;
}

export interface Control {
  nodes: HTMLElement[];
  show(options: Options): void;
}

/** `blank` words the entry for no value. A value that is not among the entries is shown all the same. */
export function fillMenu(select: HTMLSelectElement, entries: HTMLElement[], value: string, blank?: string): void {
  select.replaceChildren(...entries);
  if (blank !== undefined) select.prepend(element("option", { value: "" }, blank));
  if (![...select.options].some((entry) => entry.value === value)) select.prepend(element("option", { value }, value));
  select.value = value;
  select.classList.toggle("unset", value === "");
}

export function bareButton(words: string, label: string, onclick: () => void): HTMLElement {
  return element("button", { className: "bare", ariaLabel: label, title: label, onclick }, words);
}
