// The inputs of one command.
import { element } from "../dom";
import { nameFields, withoutPlace } from "./advice";
import { culpritOf, optionNamed } from "./catalogue";
import type { Command, Option, Problem } from "./client";
import type { FieldHost } from "./control";
import { type Field, makeField } from "./fields";
import { type Links, linkSliders } from "./links";
import { itemsOf, type Options, type Question } from "./question";
import { FOR_EACH_SYSTEM, labelOf } from "./views";

export interface FormHost extends FieldHost {
  linksOf(system: string, settings: string[]): Promise<Links | undefined>;
  openExample(example: Question): void;
}

function fold(title: string, open: boolean, ...content: HTMLElement[]): HTMLDetailsElement {
  return element("details", { open, hidden: content.length === 0 }, element("summary", {}, title), ...content);
}

function grid(fields: Field[]): HTMLElement {
  return element("div", { className: "fields" }, ...fields.map(({ root }) => root));
}

export class Form {
  readonly root: HTMLElement;
  private readonly fields: Field[];
  private readonly beside?: Option;
  private readonly links = fold("What if the links were…", true);
  private options: Options = {};
  /** The system and settings that the link sliders show. */
  private linksShown = "";

  constructor(readonly command: Command, options: Options, examples: [string, Question][], private readonly host: FormHost) {
    const systems = command.options.find(({ type, list }) => type === "system" && list);
    this.beside = systems && command.options.find(({ name, list }) => list && FOR_EACH_SYSTEM.includes(name));
    const own = command.options.filter((option) => option !== this.beside);
    this.fields = own.map((option) => makeField(option, host, option === systems ? this.beside : undefined));
    const rank = ({ option: { name, required, positional } }: Field) => {
      if (required || positional) return -1;
      if (name === "set") return command.featured.includes(name) || !(name in options) ? Infinity : command.featured.length;
      return command.featured.includes(name) ? command.featured.indexOf(name) : name in options ? command.featured.length : Infinity;
    };
    const inSight = this.fields.filter((field) => rank(field) < Infinity).sort((a, b) => rank(a) - rank(b));
    const rest = this.fields.filter((field) => !inSight.includes(field));
    for (const { root } of rest) root.classList.add("explained");
    const groups = [...new Set(rest.map(({ option }) => option.group))].sort((a, b) => Number(!a) - Number(!b));
    const buttons = examples.map(([line, example]) => element("button", { className: "example", onclick: () => host.openExample(example) }, line));
    this.root = fold("Change the inputs", matchMedia("(min-width: 821px)").matches, grid(inSight), this.links);
    this.root.append(...groups.map((group) => fold(group || "More options", false, grid(rest.filter(({ option }) => option.group === group)))));
    this.root.append(fold("Examples", false, ...buttons));
    this.root.id = "inputs";
    for (const { root } of this.fields) this.advise(root.lastElementChild as HTMLElement);
    this.show(options);
  }

  show(options = this.options): void {
    this.options = options;
    for (const field of this.fields) {
      field.show(options);
      field.root.classList.toggle("given", field.option.name in options);
    }
    if (this.command.featured.includes("set")) void this.showLinks();
  }

  /** A box that is being typed in reports a change as it leaves the page, which is no edit. */
  retire(): void {
    this.root.addEventListener("change", (event) => event.stopPropagation(), { capture: true });
  }

  advise(text: HTMLElement): void {
    nameFields(text, this.command, (name) => {
      const control = this.root.querySelector<HTMLElement>(`#option-${name}`);
      if (control) this.unfold(control);
      control?.focus();
    });
  }

  /** The message, with a positional option called by its field's name as a flag would be. */
  words({ message, where }: Problem): string {
    const option = optionNamed(this.command, where);
    return (option?.positional ? labelOf(option) + message.slice(where.length) : message).replace(/\bflag(?=s?\b)/g, "field");
  }

  /** Puts the message beside the field that it is about, and returns that field's option. */
  blame(problem?: Problem): Option | undefined {
    const culprit = problem && culpritOf(problem, this.command, this.options);
    for (const field of this.fields) {
      const blamed = problem && culprit && (field.option === culprit || (culprit === this.beside && field.option.type === "system"));
      field.error.textContent = blamed ? withoutPlace(problem.message, `--${culprit.name}`, culprit.name) : "";
      this.advise(field.error);
      const control = field.root.querySelector("[id]");
      control?.setAttribute("aria-invalid", String(Boolean(blamed)));
      control?.setAttribute("aria-describedby", field.error.id);
      if (blamed) this.unfold(field.root);
    }
    return culprit;
  }

  private unfold(inner: HTMLElement): void {
    for (const folded of [this.root, ...this.root.querySelectorAll("details")]) {
      if (folded.contains(inner)) folded.toggleAttribute("open", true);
    }
  }

  // The sliders are rebuilt only when something other than they changed the system, so that a drag is not cut short.
  private async showLinks(): Promise<void> {
    const [system = "", ...compared] = itemsOf(this.options.system);
    const settings = this.options.set ?? [];
    const { workspace } = this.host;
    const read = Object.keys(workspace.neededBy([system, ...(this.options.fabric ?? [])]));
    const hasFabric = "fabric" in this.options || read.some((name) => workspace.get(name)?.kind === "fabric");
    const keyOf = (set: string[]) => JSON.stringify([system, compared, set, hasFabric]);
    if (keyOf(settings) === this.linksShown) return;
    this.linksShown = keyOf(settings);
    const links = system && compared.length === 0 ? await this.host.linksOf(system, settings) : undefined;
    if (keyOf(settings) !== this.linksShown) return;
    const sliders = !links ? [] : linkSliders(links, settings, hasFabric, (changed, edit) => {
      if (changed.length > 0) this.linksShown = keyOf(changed);
      this.host.change({ set: changed }, edit);
    });
    this.links.replaceChildren(...this.links.querySelectorAll("summary"), ...sliders);
    this.links.hidden = !links;
  }
}
