// One control for each option, chosen by its type.
import { element } from "../dom";
import { readsFiles } from "./catalogue";
import type { Option } from "./client";
import { fileList, presetMenus } from "./file_fields";
import { type Control, type Edit, type FieldHost, fillMenu } from "./control";
import { itemsOf } from "./question";
import { labelOf, stopsOf } from "./views";

export interface Field {
  option: Option;
  root: HTMLElement;
  error: HTMLElement;
  show: Control["show"];
}

type Change = (values: string[], edit: Edit) => void;

export function nearest(stops: number[], value: number): number {
  const distances = stops.map((stop) => Math.abs(Math.log(stop / value)));
  return Math.max(0, distances.indexOf(Math.min(...distances)));
}

function checkbox(id: string, { name }: Option, change: Change): Control {
  const box = element("input", { id, type: "checkbox", onchange: () => change(box.checked ? ["true"] : [], "chosen") });
  return { nodes: [box], show: (options) => (box.checked = options[name]?.[0] === "true") };
}

/** A list of texts may hold commas, so it takes one value a line. */
function textBox(id: string, option: Option, change: Change): Control {
  const byLine = option.list && option.type === "text";
  const box = byLine ? element("textarea", { rows: 1 }) : element("input", { type: "text" });
  const typed = () => box.value.split("\n").map((line) => line.trim()).filter(Boolean);
  const joined = (values: string[]) => values.join(byLine ? "\n" : ",");
  let shown: string | undefined;
  Object.assign(box, { id, placeholder: option.default || option.choices.join(","), spellcheck: false, autocomplete: "off" });
  // A file is not saved under each beginning of its name.
  if (option.type !== "output") box.oninput = () => change(typed(), "ongoing");
  box.onchange = () => change(typed(), "finished");
  return {
    nodes: [box],
    show({ [option.name]: values = [] }) {
      if (joined(values) !== shown && joined(values) !== joined(typed())) box.value = joined(values);
      shown = joined(values);
    },
  };
}

/** The slider stands for one value, so it is off while the box holds a list. */
function withSlider(box: Control, option: Option, stops: number[], change: Change): Control {
  const slider = element("input", { type: "range", max: String(stops.length - 1), ariaLabel: `${labelOf(option)} slider` });
  slider.oninput = () => change([String(stops[slider.valueAsNumber])], "ongoing");
  slider.onchange = () => change([String(stops[slider.valueAsNumber])], "finished");
  return {
    nodes: [...box.nodes, slider],
    show(options) {
      const values = options[option.name] ?? [option.default];
      box.show(options);
      slider.disabled = option.list && itemsOf(values).length > 1;
      slider.ariaValueText = values[0] ?? "";
      slider.valueAsNumber = nearest(stops, parseFloat(slider.ariaValueText.replaceAll(",", "")));
    },
  };
}

function choiceMenu(id: string, option: Option, change: Change): Control {
  const select = element("select", { id, onchange: () => change([select.value].filter(Boolean), "chosen") });
  const blank = option.required || option.default ? undefined : "default";
  const entries = option.choices.map((choice) => element("option", { value: choice }, choice));
  return { nodes: [select], show: (options) => fillMenu(select, entries, options[option.name]?.[0] ?? option.default, blank) };
}

/** A button for each choice, which is on or off. */
function choiceToggles(id: string, option: Option, change: Change): Control {
  const holder = element("div", { id, className: "toggles", role: "group", ariaLabel: labelOf(option) });
  return {
    nodes: [holder],
    show(options) {
      const chosen = itemsOf(options[option.name] ?? [option.default]).filter(Boolean);
      if (holder.children.length === 0) holder.append(...[...new Set([...option.choices, ...chosen])].map((choice) => element("button", {}, choice)));
      for (const button of holder.querySelectorAll("button")) {
        const choice = button.textContent ?? "";
        const after = chosen.includes(choice) ? chosen.filter((other) => other !== choice) : [...chosen, choice];
        button.ariaPressed = String(chosen.includes(choice));
        button.onclick = () => change([after.join(",")].filter(Boolean), "chosen");
      }
    },
  };
}

function controlFor(id: string, option: Option, host: FieldHost, beside?: Option): Control {
  const change: Change = (values, edit) => host.change({ [option.name]: values }, edit);
  if (option.type === "flag") return checkbox(id, option, change);
  if (option.type === "model" || option.type === "system") return presetMenus(id, option, host, beside);
  if (option.type === "input") return fileList(id, option, host);
  if (option.type === "choice") return (option.list ? choiceToggles : choiceMenu)(id, option, change);
  const stops = stopsOf(option);
  return stops.length > 1 ? withSlider(textBox(id, option, change), option, stops, change) : textBox(id, option, change);
}

/** `beside` is an option that has a value for each of this one's. */
export function makeField(option: Option, host: FieldHost, beside?: Option): Field {
  const id = `option-${option.name}`;
  const { nodes, show } = controlFor(id, option, host, beside);
  const label = element("label", { htmlFor: id }, labelOf(option), beside && element("span", {}, labelOf(beside)));
  const error = element("p", { className: "error", id: `${id}-error`, role: "alert" });
  const root = element("div", { className: "field", title: option.help }, label, ...nodes, error, element("small", {}, option.help));
  if (option.type === "flag") label.prepend(...nodes);
  root.dataset.option = option.name;
  root.classList.toggle("flag", option.type === "flag");
  root.classList.toggle("takes-files", readsFiles(option));
  root.classList.toggle("wide", readsFiles(option) || ["output", "text"].includes(option.type) || (option.list && stopsOf(option).length === 0));
  return { option, root, error, show };
}
