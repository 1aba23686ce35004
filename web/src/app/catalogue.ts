// What follows from the commands' declarations.
import type { Command, Kind, Option, Problem } from "./client";
import { fromExample, isBorrowed, isSame, itemsOf, type Options, type Question, withBorrowed, without } from "./question";
import { FOR_EACH_SYSTEM, inOrder } from "./views";
import type { Workspace } from "./workspace";

/** The kinds of file that an option reads. */
export function kindsOf({ type, takes }: Option): Kind[] {
  return type === "model" || type === "system" ? [type, ...takes] : takes;
}

export const readsFiles = (option: Option) => option.type === "input" || kindsOf(option).length > 0;

/** The file that a command is about, such as a log to diagnose. */
export function subjectOf({ options }: Command): Option | undefined {
  return options.find(({ type, positional }) => type === "input" && positional);
}

export function optionFor(command: Command, kind: Kind): Option | undefined {
  return [subjectOf(command) ?? [], command.options].flat().find((option) => kindsOf(option).includes(kind));
}

export const optionNamed = ({ options }: Command, name: string) => options.find((option) => option.name === name);

/** The option that a problem is about: by its flag, or by a file that it names. */
export function culpritOf({ where }: Problem, command: Command, values: Options): Option | undefined {
  const isAt = (place: string) => where === place || [":", "/", " "].some((next) => where.startsWith(place + next));
  return (
    command.options.find(({ name, positional }) => isAt(`--${name}`) || (positional && where === name)) ??
    command.options.find((option) => readsFiles(option) && values[option.name]?.some(isAt))
  );
}

export class Catalogue {
  readonly commands: Command[];

  constructor(commands: Command[], private readonly workspace: Workspace) {
    this.commands = inOrder(commands);
  }

  find(name: string): Command | undefined {
    return this.commands.find((command) => command.name === name);
  }

  /** The first command, if there is none of that name. */
  command(name: string): Command {
    return (this.find(name) ?? this.commands[0]) as Command;
  }

  /** Those that need no shell, and no file that the page lacks. */
  examplesOf(command: Command): [line: string, question: Question][] {
    const inputs = command.options.filter(({ type }) => type === "input");
    const isWhole = ({ options }: Question) =>
      inputs.every(({ name }) => (options[name] ?? []).every((path) => path.includes("=") || this.workspace.isExample(path)));
    return command.examples.flatMap((line) => {
      const example = fromExample(command, line);
      return example && isWhole(example) ? [[line, this.withOutputs(example)]] : [];
    });
  }

  start(command: Command): Question {
    return this.examplesOf(command)[0]?.[1] ?? this.withOutputs({ command: command.name, options: {} });
  }

  /** The options that still hold an example's files or prices, in a question that is no longer an example. */
  madeUpIn(question: Question): string[] {
    const command = this.command(question.command);
    const files = command.options.filter((option) => readsFiles(option) && question.options[option.name]?.some((path) => this.workspace.isExample(path)));
    const prices = FOR_EACH_SYSTEM.filter((name) => isBorrowed(question, name));
    const bare = (one: Question) => without(one, this.outputsOf(one));
    const isExample = this.examplesOf(command).some(([, example]) => isSame(bare(example), bare(question)));
    return isExample ? [] : [...files.map(({ name }) => name), ...prices];
  }

  /** With a name for each file that is worth keeping. */
  withOutputs(question: Question): Question {
    const open = this.command(question.command).options.filter((one) => one.suggested && !question.options[one.name] && one.type === "output");
    return withBorrowed(question, Object.fromEntries(open.map(({ name, suggested }) => [name, [suggested]])));
  }

  /** With no more GPUs than its system and its fabric have. Fabrics that are compared set no such limit. */
  withinHardware(question: Question): Question {
    const hardware = this.command(question.command).options.filter((option) => readsFiles(option) && (!option.list || option.type === "system"));
    const files = hardware.flatMap(({ name }) => itemsOf(question.options[name]));
    const most = Math.min(...files.map((name) => this.workspace.get(name)?.most_gpus ?? Infinity));
    for (const name of ["gpus", "ranks"]) {
      const counts = itemsOf(question.options[name]).map(Number);
      const fewer = new Set(counts.map((count) => Math.min(count, most)));
      if (counts.some((count) => count > most)) question = withBorrowed(question, { [name]: [[...fewer].join(",")] });
    }
    return question;
  }

  /** The view that a kind of file opens: one that is about such files, or else the first that takes one. */
  homeOf(kind: Kind): Command | undefined {
    const leadsWith = (option?: Option) => option !== undefined && kindsOf(option).includes(kind);
    return (
      this.commands.find((command) => leadsWith(subjectOf(command))) ??
      this.commands.find(({ options }) => leadsWith(options[0])) ??
      this.commands.find((command) => optionFor(command, kind))
    );
  }

  /** The values that may name files to read. */
  inputsOf({ command, options }: Question): string[] {
    return this.command(command).options.filter(readsFiles).flatMap(({ name }) => options[name] ?? []);
  }

  outputsOf({ command, options }: Question): string[] {
    return this.command(command).options.filter(({ type, name }) => type === "output" && name in options).map(({ name }) => name);
  }
}
