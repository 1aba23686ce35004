// The controls of options that name files. Their menus list what the workspace holds of the right kinds.
import { element } from "../dom";
import { kindsOf } from "./catalogue";
import type { Option } from "./client";
import { bareButton, type Control, type Edit, type FieldHost, fillMenu } from "./control";
import { choose, pasteBox } from "./intake";
import { itemsOf, type Options } from "./question";
import { labelOf, TYPED_INPUTS } from "./views";
import { summaryOf, topOf } from "./workspace";

const MOST_FILES_LISTED = 6;
// Past this many files in folders, a menu lists only the folders.
const MOST_IN_FOLDERS = 40;
const FROM_DISK: Record<string, "files" | "folder"> = { "\0files": "files", "\0folder": "folder" };

function group(label: string, entries: HTMLElement[]): HTMLElement[] {
  return entries.length > 0 ? [element("optgroup", { label }, ...entries)] : [];
}

function fileEntries(option: Option, { workspace }: FieldHost, left: string[] = []): HTMLElement[] {
  const names = workspace.usable(kindsOf(option)).map(({ name }) => name);
  const folders = option.list && option.type === "input" ? names.map(topOf).filter((top) => !workspace.get(top)) : [];
  const files = folders.length > MOST_IN_FOLDERS ? names.filter((name) => !name.includes("/")) : names;
  const paths = [...new Set([...folders, ...files])].filter((path) => !left.includes(path));
  return group("Your files", paths.map((path) => element("option", { value: path }, `${path}: ${summaryOf(workspace.at(path))}`)));
}

function diskEntries(option: Option): HTMLElement[] {
  const ways = Object.entries(FROM_DISK).slice(0, option.type === "model" || (option.list && option.type === "input") ? 2 : 1);
  return group("From this computer", ways.map(([value, what]) => element("option", { value }, what === "files" ? "Choose a file…" : "Choose a folder…")));
}

/** Rebuilding a menu closes it if it is open, so that is done only when it would differ. */
function refill(select: HTMLSelectElement, entries: HTMLElement[], value: string, blank?: string): void {
  const content = JSON.stringify([entries.map(({ textContent }) => textContent), value, blank]);
  if (select.dataset.content !== content) fillMenu(select, entries, value, blank);
  select.dataset.content = content;
  select.value = value;
}

/** For a list, a row for each value and a spare one. Each has a box for `beside`, such as its price. */
export function presetMenus(id: string, option: Option, host: FieldHost, beside?: Option): Control {
  const holder = element("div", { className: "presets" });
  const gap = element("p", { className: "note", hidden: true }, `Give each system a ${beside && labelOf(beside).replace(/^Price/, "price")} to compare them by it.`);
  const rows: { root: HTMLElement; menu: HTMLSelectElement; box?: HTMLInputElement }[] = [];
  let last: Options = {};
  const send = (edit: Edit, changed: Option[]) => {
    const named = rows.filter(({ menu }) => menu.value);
    const extras = named.map(({ box }) => box?.value.trim() ?? "");
    const values = (one: Option) => (one === option ? named.map(({ menu }) => menu.value) : extras.some(Boolean) ? extras : []);
    host.change(Object.fromEntries(changed.map((one) => [one.name, values(one)])), edit);
  };
  const addRow = () => {
    const menu = element("select", rows.length > 0 ? { ariaLabel: "Compare with" } : { id });
    menu.onchange = () => {
      const what = FROM_DISK[menu.value];
      if (what) {
        show(last);
        return host.receive(choose(what), option.name);
      }
      if (box) box.value = ""; // It was another system's.
      send("chosen", beside ? [option, beside] : [option]);
    };
    const box = beside && element("input", { type: "text", oninput: () => send("ongoing", [beside]), onchange: () => send("finished", [beside]) });
    if (box && rows.length === 0) box.id = `option-${beside.name}`;
    rows.push({ root: holder.appendChild(element("div", {}, menu, box)), menu, box });
  };
  const show = (options: Options) => {
    last = options;
    const names = option.list ? itemsOf(options[option.name]) : (options[option.name] ?? []);
    const given = options[beside?.name ?? ""] ?? [];
    const extras = given.length === 1 && names.length > 1 ? itemsOf(given) : given;
    const count = option.list ? names.length + 1 : 1;
    for (const { root } of rows.splice(count)) root.remove();
    while (rows.length < count) addRow();
    rows.forEach(({ menu, box }, i) => {
      const presets = host.presets[option.type as "model" | "system"].map((name) => element("option", { value: name }, name));
      const blank = i > 0 ? (names[i] ? "none" : "Compare with…") : option.required ? undefined : option.default || "none";
      refill(menu, [...fileEntries(option, host), ...group("Presets", presets), ...diskEntries(option)], names[i] ?? "", blank);
      if (!box || !beside) return;
      const extra = (names[i] && extras[extras.length === 1 ? 0 : i]) ?? "";
      Object.assign(box, { hidden: !names[i], ariaLabel: `${labelOf(beside)}, ${names[i]}` }, box.value.trim() !== extra && { value: extra });
    });
    gap.hidden = !extras.includes("");
  };
  return { nodes: [holder, gap], show };
}

export function fileList(id: string, option: Option, host: FieldHost): Control {
  const listed = element("div");
  const menu = element("select", { id });
  const hint = TYPED_INPUTS[option.name];
  const box = element("input", { type: "text", placeholder: hint, ariaLabel: hint, spellcheck: false, autocomplete: "off" });
  const typed = () => [box.value.trim()].filter(Boolean);
  let names: string[] = [];
  box.oninput = () => host.change({ [option.name]: [...names, ...typed()] }, "ongoing");
  box.onchange = () => host.change({ [option.name]: [...names, ...typed()] }, "finished");
  menu.onchange = () => {
    const [path, what] = [menu.value, FROM_DISK[menu.value]];
    menu.value = "";
    if (what) host.receive(choose(what), option.name);
    else host.use([path], option.name);
  };
  const row = (words: string, paths: string[]) => {
    const leave = () => host.change({ [option.name]: [...names.filter((name) => !paths.includes(name)), ...typed()] }, "chosen");
    const summary = summaryOf(paths.flatMap((path) => host.workspace.at(path)));
    return element("div", { className: "file" }, element("span", {}, words, element("small", {}, summary)), bareButton("×", `Leave out ${words}`, leave));
  };
  const prompt = option.takes.some((kind) => kind.endsWith("log")) ? "Or drop or paste a log here" : "Or drop a file or paste its text here";
  return {
    nodes: [element("div", { className: "files" }, listed, menu, pasteBox(prompt, (arrivals) => host.receive(arrivals, option.name)), hint ? box : undefined)],
    show(options) {
      const values = options[option.name] ?? [];
      names = values.filter((value) => !hint || host.workspace.holds(value));
      const figures = values.filter((value) => !names.includes(value)).join(",");
      if (figures !== box.value.trim()) box.value = figures;
      listed.replaceChildren(...(names.length > MOST_FILES_LISTED ? [row(`${names.length} files`, names)] : names.map((name) => row(name, [name]))));
      const blank = names.length === 0 ? "Choose…" : option.list ? "Add…" : "Replace…";
      refill(menu, [...fileEntries(option, host, names), ...diskEntries(option)], "", blank);
    },
  };
}
