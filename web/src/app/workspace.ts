// The user's files: those brought in, and those that commands wrote. The server keeps none, so each request carries
// those that it names. A name with slashes lies in folders, as on a disk.
import { type Content, describe, type Description, type Files, type Kind } from "./client";
import { itemsOf, type Question } from "./question";
import { Store } from "./store";

export interface Entry extends Description {
  content: Content;
  /** The question that wrote it. */
  maker?: Question;
}

/** A file or a folder on its way in. A file has one item, whose `below` is empty; a folder's are like "/a/b.log". */
export interface Arrival {
  path: string;
  files: [below: string, content: Content][];
}

const within = (name: string, path: string) => name === path || name.startsWith(path.replace(/\/?$/, "/"));
const isEqual = (a: Content | undefined, b: Content) =>
  typeof a === "object" && typeof b === "object" ? a.bytes === b.bytes : a === b;

export const topOf = (name: string) => name.split("/")[0] ?? name;
export const naturally = new Intl.Collator("en", { numeric: true }).compare;

/** "a.log", "a-2.log", "a-3.log" and so on. */
export function firstVariant(name: string, isFree: (variant: string) => boolean): string {
  const [, stem = name, extension = ""] = /^(.+?)(\.[a-z]\w{0,5})?$/i.exec(name) ?? [];
  let variant = name;
  for (let copy = 2; !isFree(variant); copy++) variant = `${stem}-${copy}${extension}`;
  return variant;
}

/** What a file is, or what a folder holds. */
export function summaryOf(entries: Entry[]): string {
  const used = new Set(entries.flatMap(({ uses }) => uses));
  const own = entries.filter(({ name }) => !used.has(name));
  const [first] = own;
  if (first && own.length === 1) return first.summary || (first.maker ? `Written by ${first.maker.command}` : first.problem);
  const faulty = own.filter(({ problem }) => problem).length;
  return first ? `${own.length} files${faulty > 0 ? `, ${faulty} not read` : ""}` : "";
}

export class Workspace {
  onchange = () => {};
  private entries = new Map<string, Entry>();
  private readonly store = new Store<Entry>();
  /** What the store has refused. */
  private readonly unstored = new Set<Entry>();
  private lastChange: Promise<unknown> = Promise.resolve();

  /** `reserved` are the names of presets, which a file must not hide. */
  constructor(private readonly examples: Files, private readonly reserved: string[]) {
    this.store.onchange = () => void this.load();
  }

  load(): Promise<void> {
    return this.inTurn(async () => {
      const stored = await this.store.all().catch(() => []);
      const unstored = this.all().filter((entry) => this.unstored.has(entry));
      this.entries = new Map([...stored, ...unstored].map((entry) => [entry.name, entry]));
      this.onchange();
    });
  }

  all(): Entry[] {
    return [...this.entries.values()];
  }

  get(name: string): Entry | undefined {
    return this.entries.get(name);
  }

  /** The file of that name, or the files in that folder. */
  at(path: string): Entry[] {
    const file = this.get(path);
    return file ? [file] : this.all().filter(({ name }) => within(name, path));
  }

  usable(kinds: Kind[], entries = this.all()): Entry[] {
    return entries.filter(({ kind, problem }) => !problem && kinds.includes(kind ?? "")).sort((a, b) => naturally(a.name, b.name));
  }

  isExample(path: string): boolean {
    return Object.keys(this.examples).some((name) => within(name, path));
  }

  holds(path: string): boolean {
    return this.at(path).length > 0 || this.isExample(path);
  }

  /** Whether the browser has refused to store any of them, so that a reload would lose it. */
  isAtRisk(entries: Entry[]): boolean {
    return entries.some((entry) => this.unstored.has(entry));
  }

  isFree(path: string): boolean {
    return !this.holds(path) && !this.reserved.includes(path);
  }

  /** Returns the path that each got. None replaces another, and one that is here already is not added again. */
  add(arrivals: Arrival[]): Promise<string[]> {
    return this.inTurn(async () => {
      const isHere = ({ files }: Arrival, path: string) =>
        this.at(path).length === files.length && files.every(([below, content]) => isEqual(this.get(path + below)?.content, content));
      // Files that come together may refer to each other by name, so they keep their names in a folder of their own.
      const areIn = (folder: string) => arrivals.every((one) => isHere(one, folder + one.path));
      const clash = arrivals.length > 1 && !arrivals.every(({ path }) => this.isFree(path)) && !areIn("");
      const folder = clash ? `${firstVariant("added", (name) => this.isFree(name) || areIn(`${name}/`))}/` : "";
      const paths = new Set<string>();
      const files = arrivals.flatMap((arrival) => {
        const path = firstVariant(folder + arrival.path, (name) => !paths.has(name) && (this.isFree(name) || isHere(arrival, name)));
        paths.add(path);
        return arrival.files.map(([below, content]) => [path + below, content] as const);
      });
      await this.put(Object.fromEntries(files.filter(([name]) => !this.get(name))));
      return [...paths];
    });
  }

  keep(written: Files, maker: Question): Promise<void> {
    return this.inTurn(() => this.put(written, maker));
  }

  remove(paths: string[]): Promise<void> {
    return this.inTurn(async () => {
      const removed = new Set(paths.flatMap((path) => this.at(path)).map(({ name }) => name));
      const left = this.all().filter(({ name }) => !removed.has(name));
      // What was made from a file that is gone cannot be made again, so nothing may replace it.
      const orphans = left.filter(({ maker }) => Object.values(maker?.options ?? {}).flat().some((path) => paths.includes(path)));
      await this.commit(orphans.map((entry) => ({ ...entry, maker: undefined })), [...removed]);
      await this.put(this.contentsOf(left.filter(({ uses }) => uses.some((name) => removed.has(name)))));
    });
  }

  /** The files and folders among `values`, and all that they refer to. */
  neededBy(values: string[]): Files {
    const paths = [...new Set([...values, ...itemsOf(values), ...values.map((value) => value.replace(/.*=/, ""))])];
    const named = (name: string) => paths.some((path) => within(name, path));
    const examples = paths.some((path) => this.isExample(path)) ? Object.entries(this.examples) : [];
    return {
      ...Object.fromEntries(examples.filter(([name]) => named(name) || name.endsWith(".yaml"))),
      ...this.contentsOf(paths.flatMap((path) => this.at(path))),
    };
  }

  private contentsOf(entries: Entry[]): Files {
    const needed = new Set(entries);
    for (const { uses } of needed) for (const used of uses.flatMap((path) => this.at(path))) needed.add(used);
    return Object.fromEntries([...needed].map(({ name, content }) => [name, content]));
  }

  /** A system may refer to any other system or fabric, also one that comes later, so those are read again too. */
  private async put(files: Files, maker?: Question): Promise<void> {
    if (Object.keys(files).length === 0) return;
    const related = this.contentsOf(this.all().filter(({ kind }) => kind === "system" || kind === "fabric"));
    const sent = { ...related, ...files };
    const entries = (await describe(sent)).map((description): Entry => {
      const { name } = description;
      return { ...description, content: sent[name] ?? "", maker: maker && name in files ? maker : this.get(name)?.maker };
    });
    await this.commit(entries, []);
  }

  private async commit(entries: Entry[], removed: string[]): Promise<void> {
    for (const name of removed) this.entries.delete(name);
    for (const entry of entries) this.entries.set(entry.name, entry);
    await this.store.update(entries, removed).catch(() => {
      for (const entry of entries) this.unstored.add(entry);
    });
    this.onchange();
  }

  /** One change at a time, so that two cannot take the same free name. */
  private inTurn<Result>(change: () => Promise<Result>): Promise<Result> {
    const done = this.lastChange.then(change);
    this.lastChange = done.catch(() => {});
    return done;
  }
}
