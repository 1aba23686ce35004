// Where the user has been: the browser's history, each view's last question, and the model and system in hand.
import { type Catalogue, optionNamed, subjectOf } from "./catalogue";
import type { Command } from "./client";
import type { Outputs } from "./outputs";
import { fromHash, isBorrowed, itemsOf, type Options, type Question, toHash, withBorrowed, without, withoutBorrowedPrices } from "./question";

// Safari refuses more than 100 changes of the URL in ten seconds.
const URL_DELAY_MS = 150;
const KEY = "trail";

interface Memory {
  visited: Record<string, Question>;
  picked: Options;
}

export class Trail {
  private readonly memory: Memory = { visited: {}, picked: {} };
  private timer = 0;
  /** The URL's fragment, as it was last read or written. */
  private hash = "";

  constructor(private readonly catalogue: Catalogue, private readonly outputs: Outputs) {
    try {
      Object.assign(this.memory, JSON.parse(sessionStorage.getItem(KEY) ?? "{}"));
    } catch {
      // Storage is switched off, so each view opens on its example after a reload.
    }
  }

  /** What the URL names, and whether it gave the options too. */
  fromUrl(): [question: Question, exact: boolean] {
    clearTimeout(this.timer);
    const { command: name, options } = fromHash((this.hash = location.hash));
    const command = this.catalogue.command(name);
    if (!options || name !== command.name) return [this.resume(command), false];
    return [{ command: name, options, borrowed: (history.state as string[] | null) ?? [] }, true];
  }

  /** Whether the user has gone to another URL, which the page has yet to follow. */
  get moved(): boolean {
    return location.hash !== this.hash;
  }

  push(question: Question): void {
    clearTimeout(this.timer);
    history.pushState(question.borrowed, "", toHash(question));
    this.hash = location.hash;
    this.remember(question);
  }

  replace(question: Question, soon = false): void {
    clearTimeout(this.timer);
    const write = () => {
      if (this.moved) return;
      history.replaceState(question.borrowed, "", toHash(question));
      this.hash = location.hash;
    };
    if (soon) this.timer = window.setTimeout(write, URL_DELAY_MS);
    else write();
    this.remember(question);
  }

  resume(command: Command): Question {
    const { visited, picked } = this.memory;
    const question = visited[command.name] ?? this.outputs.namedAfresh(this.withPicks(this.catalogue.start(command), picked));
    return this.catalogue.withinHardware(question);
  }

  /** Makes a model or a system follow the user to the other views. */
  pick(option: "model" | "system", value: string): void {
    const { visited, picked } = this.memory;
    picked[option] = [value];
    for (const [name, question] of Object.entries(visited)) visited[name] = this.withPicks(question, { [option]: [value] });
  }

  /** Views that read one of `paths` start again, and those that wrote one no longer do. */
  forget(paths: string[]): void {
    const { visited, picked } = this.memory;
    const isGone = (values?: string[]) => itemsOf(values).some((value) => paths.includes(value));
    const kept = Object.values(visited).filter((question) => !isGone(this.catalogue.inputsOf(question)));
    const unsaved = kept.map((question) => without(question, this.catalogue.outputsOf(question).filter((name) => isGone(question.options[name]))));
    this.memory.visited = Object.fromEntries(unsaved.map((question) => [question.command, question]));
    this.memory.picked = Object.fromEntries(Object.entries(picked).filter(([, values]) => !isGone(values)));
  }

  /** A view's own choice of system stays, as does an option that says what a file such as a log came from. */
  private withPicks(question: Question, picks: Options): Question {
    const command = this.catalogue.command(question.command);
    for (const [name, values] of Object.entries(picks)) {
      const old = itemsOf(question.options[name]);
      const follows = name === "model" || (isBorrowed(question, name) && !question.options.set);
      const wroteIt = this.catalogue.outputsOf(question).some((output) => String(question.options[output]) === String(values));
      const describesFile = !optionNamed(command, name)?.required && question.options[subjectOf(command)?.name ?? ""];
      if (!follows || wroteIt || describesFile || old.length !== 1 || old[0] === values[0]) continue;
      question = this.outputs.namedAfresh(withBorrowed(name === "system" ? withoutBorrowedPrices(question) : question, { [name]: values }));
    }
    return question;
  }

  private remember(question: Question): void {
    this.memory.visited[question.command] = question;
    try {
      sessionStorage.setItem(KEY, JSON.stringify(this.memory));
    } catch {
      // As in the constructor.
    }
  }
}
