// The questions that follow from a file, or from an answer.
import { type Catalogue, kindsOf, optionFor, optionNamed, readsFiles, subjectOf } from "./catalogue";
import type { Answer, Command, Kind, NextStep, Option } from "./client";
import { isBorrowed, itemsOf, type Options, type Question, withOptions, without, withoutBorrowedPrices, withSettings } from "./question";
import type { Trail } from "./trail";
import { labelOf, USES } from "./views";
import { type Entry, topOf, type Workspace } from "./workspace";

export interface Route {
  question: Question;
  /** What the user should know of how it was put together. */
  notes: string[];
}

export interface Offer {
  label: string;
  menu: string;
  follow(): Route;
}

const MOST_NAMED = 3;

export function some(names: string[]): string {
  return names.slice(0, MOST_NAMED).join(", ") + (names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "");
}

/** A folder stands for its files of the commonest kind, where an option takes a list of those. */
function mainKind(entries: Entry[]): Kind | undefined {
  const counts = new Map<Kind, number>();
  for (const { kind, problem } of entries) if (kind && !problem) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0];
}

export class Router {
  constructor(private readonly catalogue: Catalogue, private readonly workspace: Workspace, private readonly trail: Trail) {}

  /** Gives files and folders to `field`, or to the view in use if it takes them, or else to their own view. */
  place(current: Question, paths: string[], field?: string): Route | undefined {
    const byKind = this.sort(paths);
    const here = this.catalogue.command(current.command);
    const aimed = optionNamed(here, field ?? "");
    const isAimed = (kind: Kind) => aimed !== undefined && kindsOf(aimed).includes(kind);
    const command = [...byKind.keys()].some(isAimed) ? here : this.viewFor([...byKind.keys()], current);
    if (!command) return undefined;
    const byOption = new Map<Option, string[]>();
    const unused: string[] = [];
    for (const [kind, names] of byKind) {
      const option = command === here && isAimed(kind) ? aimed : optionFor(command, kind);
      if (option) byOption.set(option, [...(byOption.get(option) ?? []), ...names]);
      else unused.push(...names);
    }
    let route: Route = { question: command === here ? current : this.trail.resume(command), notes: [] };
    // The subject first, because it clears what was said of the one before.
    for (const [option, all] of [...byOption].sort(([a], [b]) => Number(b.positional) - Number(a.positional))) {
      const names = all.filter((name) => name === topOf(name) || !all.includes(topOf(name)));
      if (!option.list) unused.push(...names.splice(1));
      route = this.give(route, option, names, option === aimed);
    }
    const notes = unused.length > 0 ? [`In your files, but not used here: ${some(unused)}.`] : [];
    return { question: route.question, notes: [...route.notes, ...notes] };
  }

  /**
   * `names` in place of the option's files. The user's own list grows instead if they were `aimed` at it, or if it
   * stands beside the subject, as fabrics to compare do.
   */
  private give({ question, notes }: Route, option: Option, names: string[], aimed: boolean): Route {
    const command = this.catalogue.command(question.command);
    const old = (question.options[option.name] ?? []).filter((path) => !this.workspace.isExample(path));
    const grows = option.list && option.type === "input" && old.length > 0 && (aimed || !option.positional);
    if (option === subjectOf(command) && !grows && String(old) !== String(names)) {
      const stale = command.options.filter((other) => other !== option && this.describesSubject(question, other));
      const own = stale.filter(({ name }) => old.length > 0 && !isBorrowed(question, name));
      if (own.length > 0) notes = [...notes, `Cleared what was given for ${some(old)}: ${own.map(labelOf).join(", ")}.`];
      question = this.catalogue.withOutputs(without(question, stale.map(({ name }) => name)));
    }
    return { question: this.withValues(question, { [option.name]: grows ? [...new Set([...old, ...names])] : names }), notes };
  }

  /** With what must change along with a system or a fabric. */
  withValues(question: Question, changes: Options): Question {
    const command = this.catalogue.command(question.command);
    const [system] = itemsOf(changes.system);
    // Settings name the levels of one system, and were chosen against its figures.
    const isOtherSystem = "system" in changes && system !== itemsOf(question.options.system)[0];
    const changed = withOptions(isOtherSystem ? withoutBorrowedPrices(question) : question, { ...(isOtherSystem && { set: [] }), ...changes });
    const bringsFile = command.options.some((option) => readsFiles(option) && option.name in changes);
    return bringsFile ? this.catalogue.withinHardware(changed) : changed;
  }

  offers(question: Question, answer: Answer): Offer[] {
    const declared = answer.steps.filter(({ command }) => this.catalogue.find(command));
    const steps = declared.map((step): Offer => ({ ...step, follow: () => ({ question: this.carry(question, step), notes: [] }) }));
    const offers = [...steps, ...this.filesToUse(question, answer).flatMap((file) => this.usesOf(file, question))];
    return offers.filter(({ label, menu }, i) => menu || offers.findIndex((other) => other.label === label) === i);
  }

  /** What was written, systems first since one may bring its fabric with it; or the user's fabric that was simulated. */
  private filesToUse(question: Question, answer: Answer): Entry[] {
    const isHome = this.catalogue.homeOf("fabric")?.name === question.command;
    const names = isHome ? this.catalogue.inputsOf(question) : Object.keys(answer.files);
    const files = names.flatMap((name) => this.workspace.get(name) ?? []);
    const kinds = isHome ? ["fabric"] : ["system", "model", "fabric"];
    return kinds.flatMap((kind) => this.workspace.usable([kind], files));
  }

  private usesOf(file: Entry, from: Question): Offer[] {
    const uses: [string, string][] = file.unknown_gpu ? [["collective", "Predict collectives with it"]] : (USES[file.kind ?? ""] ?? []);
    return uses.flatMap(([name, label]) => {
      const command = this.catalogue.command(name);
      const option = optionFor(command, file.kind ?? "");
      if (!option || name === from.command) return [];
      const follow = () => {
        if (file.kind === "system" && name === this.plannerOf(from)) {
          const changes: NextStep["changes"] = [[option.name, file.name], ["set", ""], ["gpus", String(file.most_gpus ?? "")]];
          return { question: this.carry(from, { label, menu: "", command: name, changes }), notes: [] };
        }
        // A system goes without the fabric of an earlier one.
        const fabric = optionFor(command, "fabric")?.name;
        const along = file.kind === "fabric" ? this.systemOf(file, from) : file.kind === "system" && fabric ? { [fabric]: [] } : {};
        return { question: this.withValues(this.trail.resume(command), { ...along, [option.name]: [file.name] }), notes: [] };
      };
      return [{ label, menu: "", follow }];
    });
  }

  /** The view that plans the job that a question buys for. With a file as its subject, a question has no such job. */
  private plannerOf({ command, options }: Question): string | undefined {
    if (!options.model || subjectOf(this.catalogue.command(command))) return undefined;
    return options["global-batch"] ? "train" : "serve";
  }

  /** The system that a fabric was made for: the one that was saved with it, or else that of its question. */
  private systemOf(fabric: Entry, from: Question): Options {
    const saved = this.workspace.usable(["system"]).find(({ uses, maker }) => uses.includes(fabric.name) && maker?.command === from.command);
    if (saved) return { system: [saved.name], set: [] };
    const [system = optionNamed(this.catalogue.command(from.command), "system")?.default] = itemsOf(from.options.system);
    return system ? { system: [system], set: from.options.set ?? [] } : {};
  }

  private carry(from: Question, step: NextStep): Question {
    const [source, target] = [this.catalogue.command(from.command), this.catalogue.command(step.command)];
    const options: Options = {};
    for (const option of source.options) {
      const values = from.options[option.name];
      const isSubject = option === subjectOf(source);
      const next = isSubject ? kindsOf(option).map((kind) => optionFor(target, kind)).find(Boolean) : optionNamed(target, option.name);
      if (values && next && (option.type !== "output" || source === target)) options[next.name] = values;
    }
    const changes: Options = {};
    for (const [name, value] of step.changes) changes[name] = [...(changes[name] ?? []), value].filter(Boolean);
    if (changes.set?.length) changes.set = withSettings(options.set ?? [], changes.set);
    const carried = withOptions({ command: target.name, options, borrowed: from.borrowed?.filter((name) => name in options) }, changes);
    return this.catalogue.withOutputs(carried);
  }

  /** Such as a count of NICs, which would give a wrong answer for the next file. The user's system and files stay. */
  private describesSubject(question: Question, option: Option): boolean {
    if (!question.options[option.name] || option.required) return false;
    if (isBorrowed(question, option.name)) return true;
    return option.name !== "set" && option.type !== "output" && (option.type === "model" || !readsFiles(option));
  }

  private sort(paths: string[]): Map<Kind, string[]> {
    const byKind = new Map<Kind, string[]>();
    const note = (kind: Kind, path: string) => byKind.set(kind, [...(byKind.get(kind) ?? []), path]);
    const used = new Set(paths.flatMap((path) => this.workspace.at(path)).flatMap(({ uses }) => uses));
    for (const path of paths) {
      const entries = this.workspace.at(path).filter(({ name }) => !used.has(name));
      const main = mainKind(entries);
      const home = main && this.catalogue.homeOf(main);
      const whole = home && subjectOf(home)?.list;
      if (main && whole) note(main, path);
      for (const { kind, name, problem } of entries) if (kind && !problem && !(whole && kind === main)) note(kind, name);
    }
    return byKind;
  }

  /** The view in use, if it has a field in sight for each kind. Otherwise the one that takes the most of them. */
  private viewFor(kinds: Kind[], current: Question): Command | undefined {
    const { catalogue } = this;
    const here = catalogue.command(current.command);
    const subjects = kinds.filter((kind) => catalogue.commands.some((command) => subjectOf(command)?.takes.includes(kind)));
    const staysFor = (kind: Kind) => {
      const option = optionFor(here, kind);
      return option && (!subjects.includes(kind) || option.positional || here.featured.includes(option.name) || option.name in current.options);
    };
    if (kinds.length > 0 && kinds.every(staysFor)) return here;
    const homes = [...subjects, ...kinds].flatMap((kind) => catalogue.homeOf(kind) ?? []);
    const others = catalogue.commands.filter((command) => subjects.some((kind) => subjectOf(command)?.takes.includes(kind)));
    const taken = (command: Command) => kinds.filter((kind) => optionFor(command, kind)).length;
    return [...homes.slice(0, 1), ...others, ...(subjects.length > 0 ? [] : homes)].sort((a, b) => taken(b) - taken(a))[0];
  }
}
