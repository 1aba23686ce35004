// A command and its options, as typed. The URL's fragment holds them.
import type { Command } from "./client";
import { FOR_EACH_SYSTEM } from "./views";

export type Options = Record<string, string[]>;

export interface Question {
  command: string;
  options: Options;
  /** The options whose values are the page's, taken from an example. They give way to what the user brings. */
  borrowed?: string[];
}

/** Options without values are dropped. */
export function withOptions(question: Question, changes: Options): Question {
  const merged = Object.entries({ ...question.options, ...changes });
  return {
    command: question.command,
    options: Object.fromEntries(merged.filter(([, values]) => values.length > 0)),
    borrowed: question.borrowed?.filter((name) => !(name in changes)),
  };
}

export function withBorrowed(question: Question, changes: Options): Question {
  const changed = withOptions(question, changes);
  return { ...changed, borrowed: [...(changed.borrowed ?? []), ...Object.keys(changes)] };
}

export function without(question: Question, names: string[]): Question {
  return withOptions(question, Object.fromEntries(names.map((name) => [name, []])));
}

export const isBorrowed = (question: Question, name: string) => question.borrowed?.includes(name) ?? false;

/** An example's prices are for its own systems. */
export function withoutBorrowedPrices(question: Question): Question {
  return without(question, FOR_EACH_SYSTEM.filter((name) => isBorrowed(question, name)));
}

export function isSame(a: Question, b: Question): boolean {
  const sorted = ({ command, options }: Question) => JSON.stringify([command, Object.entries(options).sort()]);
  return sorted(a) === sorted(b);
}

/** A list with gaps, such as prices for only some of the systems, waits until they are filled. */
export function sendable({ command, options }: Question): Question {
  return { command, options: Object.fromEntries(Object.entries(options).filter(([, values]) => !values.includes(""))) };
}

/** "a,b" and "c" give "a", "b" and "c". */
export const itemsOf = (values: string[] = []) => values.flatMap((value) => value.split(","));

/** `changes` replace those of `settings` that set the same field of a system. */
export function withSettings(settings: string[], changes: string[]): string[] {
  return [...settings.filter((setting) => !changes.map(keyOf).includes(keyOf(setting))), ...changes];
}

export const keyOf = (setting: string) => setting.replace(/^levels\./, "").split("=")[0]?.trim();

export function linkTo(command: string): string {
  return `#${command.replace(" ", "/")}`;
}

/** "#fabric/design?gpus=1024&port=400Gb/s" */
export function toHash({ command, options }: Question): string {
  const readable = (text: string) => encodeURIComponent(text).replace(/%(2F|2C|3A|3D)/g, decodeURIComponent);
  const pairs = Object.entries(options).flatMap(([name, values]) => values.map((value) => `${name}=${readable(value)}`));
  return `${linkTo(command)}?${pairs.join("&")}`;
}

/** A fragment without "?" names a view and leaves its options open. */
export function fromHash(hash: string): { command: string; options?: Options } {
  const [path = "", ...rest] = hash.replace(/^#/, "").split("?");
  const command = path.replace("/", " ");
  if (rest.length === 0) return { command };
  const query = new URLSearchParams(rest.join("?"));
  return { command, options: Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)])) };
}

/** One of a command's examples, without flags such as --json. Undefined if it needs a shell. */
export function fromExample(command: Command, line: string): Question | undefined {
  const prefix = `podplan ${command.name}`;
  const words = [...line.slice(prefix.length).matchAll(/'([^']*)'|"([^"]*)"|(\S+)/g)];
  if (!line.startsWith(prefix) || words.some(([, , , bare]) => /[|<*$]|^-$/.test(bare ?? ""))) return undefined;
  const rest = words.map(([, single, double, bare]) => single ?? double ?? bare ?? "");
  const options: Options = {};
  for (let word = rest.shift(); word !== undefined && word !== ">"; word = rest.shift()) {
    const name = word === "-o" ? "save" : /^--(.+)/.exec(word)?.[1];
    const option = command.options.find((one) =>
      name ? one.name === name : one.positional && (one.list || !options[one.name]),
    );
    if (name === "html") rest.shift();
    if (!option) continue;
    const value = option.type === "flag" ? "true" : name ? rest.shift() : word;
    (options[option.name] ??= []).push(value ?? "");
  }
  return withBorrowed({ command: command.name, options: {} }, options);
}
