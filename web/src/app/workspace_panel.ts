// The list of the user's files, beside every view.
import { element } from "../dom";
import { withoutPlace } from "./advice";
import { bareButton } from "./control";
import { choose, pasteBox, type Receiver } from "./intake";
import { download } from "./screen";
import { type Entry, naturally, summaryOf, topOf, type Workspace } from "./workspace";

export interface PanelHost {
  use(paths: string[]): void;
  remove(paths: string[]): void;
  receive: Receiver;
}

export class WorkspacePanel {
  readonly root = element("details", { open: matchMedia("(min-width: 821px)").matches });
  private readonly title = element("summary");
  private readonly list = element("ul");
  private readonly clear: HTMLElement;
  private readonly unfolded = new Set<string>();
  private inUse = new Set<string>();

  constructor(private readonly workspace: Workspace, private readonly host: PanelHost) {
    this.clear = element("button", { className: "bare" }, "Remove all");
    this.clear.onclick = () => {
      if (confirm("Remove all of your files from this browser?")) host.remove(workspace.all().map(({ name }) => topOf(name)));
    };
    const add = (what: "files" | "folder", words: string) => element("button", { onclick: () => host.receive(choose(what)) }, words);
    const actions = element("div", { className: "actions" }, add("files", "Add files…"), add("folder", "Add a folder…"), this.clear);
    this.root.append(this.title, this.list, actions, pasteBox("Or paste a log or any file's text here", host.receive));
    this.show();
  }

  /** Marks the files that the question in view reads. */
  mark(names: string[]): void {
    const same = names.length === this.inUse.size && names.every((name) => this.inUse.has(name));
    this.inUse = new Set(names);
    if (!same) this.show();
  }

  show(): void {
    const entries = this.workspace.all().sort((a, b) => naturally(a.name, b.name));
    const byTop = new Map<string, Entry[]>(entries.map(({ name }) => [topOf(name), []]));
    for (const entry of entries) byTop.get(topOf(entry.name))?.push(entry);
    this.title.textContent = `Your files (${entries.length})`;
    this.clear.hidden = entries.length === 0;
    this.list.replaceChildren(...[...byTop].map(([top, below]) => (below[0]?.name === top ? this.file(below[0], top) : this.folder(top, below))));
  }

  private file(entry: Entry, words: string): HTMLElement {
    const { name, content, kind } = entry;
    const user = kind === null ? this.workspace.all().find(({ uses }) => uses.includes(name)) : undefined;
    const faulty = entry.problem !== "" && !entry.maker && !user;
    const save = typeof content === "string" && bareButton("↓", `Download ${name}`, () => download(name, new Blob([content])));
    const row = this.row(name, words, [entry], user ? `Read with ${user.name}` : withoutPlace(summaryOf([entry]), name), save);
    row.classList.toggle("faulty", faulty);
    return element("li", {}, row);
  }

  private folder(path: string, entries: Entry[]): HTMLElement {
    const open = this.unfolded.has(path);
    const toggle = bareButton(open ? "▾" : "▸", `${open ? "Hide" : "Show"} the files in ${path}`, () => {
      if (!this.unfolded.delete(path)) this.unfolded.add(path);
      this.show();
    });
    const files = open && element("ul", {}, ...entries.map((entry) => this.file(entry, entry.name.slice(path.length + 1))));
    return element("li", {}, this.row(path, `${path}/`, entries, summaryOf(entries), toggle), files);
  }

  private row(path: string, words: string, entries: Entry[], summary: string, action: HTMLElement | false): HTMLElement {
    const usable = entries.some(({ problem }) => !problem);
    const name = usable ? bareButton(words, `Use ${path}`, () => this.host.use([path])) : words;
    const remove = bareButton("×", `Remove ${path}`, () => this.host.remove([path]));
    const mark = entries.some((entry) => this.inUse.has(entry.name)) && element("em", {}, "in use");
    const row = element("div", { className: "file" }, element("span", {}, name, mark, element("small", {}, summary)), action, remove);
    row.dataset.path = path;
    return row;
  }
}
