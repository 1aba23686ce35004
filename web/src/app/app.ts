// Ties the URL, the form, the workspace and the report together.
import { warnOfMadeUp } from "./advice";
import { Asker, type Leeway, type Outcome } from "./asking";
import { Catalogue, subjectOf } from "./catalogue";
import { type Answer, type Command, type Problem, render, run } from "./client";
import type { Edit } from "./control";
import { Form, type FormHost } from "./form";
import type { Links } from "./links";
import { Outputs } from "./outputs";
import { isBorrowed, isSame, itemsOf, type Options, type Question, withOptions, without } from "./question";
import { type Route, Router, some } from "./router";
import { type Action, download, part, showBusy, showNotice, showProblem, showReport, showView } from "./screen";
import { Trail } from "./trail";
import { labelOf } from "./views";
import type { Arrival, Workspace } from "./workspace";
import { type PanelHost, WorkspacePanel } from "./workspace_panel";

// A request that is this old and out of date is given up. Younger ones finish, so that a drag shows answers on its way.
const PATIENCE_MS = 300;

const MOST_PROBLEMS_NOTED = 3;

export class App implements FormHost, PanelHost {
  private readonly catalogue: Catalogue;
  private readonly outputs: Outputs;
  private readonly asker: Asker;
  private readonly trail: Trail;
  private readonly router: Router;
  private readonly panel: WorkspacePanel;
  private question: Question = { command: "", options: {} };
  private leeway: Leeway = { values: "none" };
  private form?: Form;
  /** The options of the drag or the typing that is under way. */
  private editing = "";
  private request?: { started: number; controller: AbortController };
  /** The last question in this view that had an answer. */
  private answered?: Question;

  constructor(commands: Command[], readonly workspace: Workspace, readonly presets: FormHost["presets"]) {
    this.catalogue = new Catalogue(commands, workspace);
    this.outputs = new Outputs(this.catalogue, workspace);
    this.asker = new Asker(this.catalogue, workspace, this.outputs);
    this.trail = new Trail(this.catalogue, this.outputs);
    this.router = new Router(this.catalogue, workspace, this.trail);
    this.panel = new WorkspacePanel(workspace, this);
    part("workspace").append(this.panel.root);
    workspace.onchange = () => {
      this.panel.show();
      this.form?.show();
    };
  }

  /** Shows what the URL names. */
  follow(): void {
    const [question, exact] = this.trail.fromUrl();
    this.trail.replace(question);
    this.show(question, { values: exact ? "none" : "any" });
  }

  change(changes: Options, edit: Edit): void {
    if (this.trail.moved) return;
    const names = Object.keys(changes);
    const question = this.router.withValues(this.question, changes);
    const isNew = !isSame(question, this.question);
    if (isNew) this.notePicks(question);
    if (isNew && this.editing !== String(names)) this.trail.push(question);
    else this.trail.replace(question, edit === "ongoing");
    this.editing = edit === "ongoing" && (isNew || this.editing) ? String(names) : "";
    const settled = !isNew && this.answered === this.question;
    this.question = question;
    if (settled) this.answered = question;
    else this.ask({ values: ({ ongoing: "none", finished: "borrowed", chosen: "any" } as const)[edit], except: names });
  }

  receive = (arriving: Promise<Arrival[]>, field?: string): void =>
    this.attempt(async () => {
      const paths = await this.workspace.add(await arriving);
      this.use(paths, field);
      const entries = paths.flatMap((path) => this.workspace.at(path));
      const inUse = this.filesOf(this.question);
      const used = new Set(entries.flatMap(({ uses }) => uses));
      const faulty = entries.filter(({ name, problem }) => problem && !used.has(name) && !(name in inUse));
      if (entries.length === 0) showNotice("There are no files in that.");
      if (faulty.length > MOST_PROBLEMS_NOTED) showNotice(`Left out ${some(faulty.map(({ name }) => name))}. Your files say why.`);
      else for (const { problem } of faulty) showNotice(`${problem} The file is left out.`);
      if (this.workspace.isAtRisk(entries)) showNotice("This browser would not store these files, so they last only until the page is reloaded.");
    });

  use(paths: string[], field?: string): void {
    const route = this.router.place(this.question, paths, field);
    if (route) this.open(route);
  }

  remove(paths: string[]): void {
    this.attempt(async () => {
      const gone = [...paths, ...paths.flatMap((path) => this.workspace.at(path)).map(({ name }) => name)];
      const wasRead = Object.keys(this.filesOf(this.question)).some((name) => gone.includes(name));
      await this.workspace.remove(paths);
      this.trail.forget(gone);
      const left = Object.entries(this.question.options).filter(([, values]) => itemsOf(values).some((value) => gone.includes(value)));
      const changes = left.map(([name, values]) => [name, itemsOf(values).filter((value) => !gone.includes(value))]);
      const question = this.router.withValues(this.question, Object.fromEntries(changes));
      this.trail.replace(question);
      if (wasRead || left.length > 0) this.show(question, { values: "any" });
    });
  }

  async linksOf(system: string, set: string[]): Promise<Links | undefined> {
    const question = withOptions({ command: "system", options: {} }, { system: [system], set });
    // A fault in the system is reported by the question that uses it.
    return (await run<Links>(question, this.filesOf(question)).catch(() => undefined))?.result;
  }

  openExample(example: Question): void {
    this.open({ question: example, notes: [] });
  }

  private filesOf(question: Question) {
    return this.workspace.neededBy(this.catalogue.inputsOf(question));
  }

  private attempt(work: () => Promise<void>): void {
    work().catch((error: Error) => showNotice(error.message));
  }

  private notePicks(question: Question): void {
    const { options } = question;
    const isAbout = subjectOf(this.catalogue.command(question.command))?.name ?? "";
    for (const name of ["model", "system"] as const) {
      const [value] = itemsOf(options[name]);
      const isNew = question.command !== this.question.command || value !== itemsOf(this.question.options[name])[0];
      const describesExample = isBorrowed(question, isAbout);
      if (value && isNew && !describesExample && !isBorrowed(question, name) && !this.workspace.get(value)?.unknown_gpu) this.trail.pick(name, value);
    }
  }

  private open({ question, notes }: Route): void {
    const named = this.outputs.namedAfresh(question);
    this.notePicks(named);
    this.trail.replace(this.question);
    this.trail.push(named);
    this.show(named, { values: "any" });
    for (const note of notes) showNotice(note);
  }

  private show(question: Question, leeway: Leeway): void {
    const command = this.catalogue.command(question.command);
    // A copy, so that it is asked again for the new form even if the same question is under way.
    this.question = { ...question };
    this.form?.retire();
    this.form = new Form(command, question.options, this.catalogue.examplesOf(command), this);
    this.editing = "";
    this.answered = undefined;
    showView(this.catalogue.commands, command, this.form.root);
    this.ask(leeway);
  }

  /** One request at a time. Changes made meanwhile are asked together next, so a drag never builds a queue. */
  private ask(leeway: Leeway): void {
    this.leeway = leeway;
    this.form?.show(this.question.options);
    const { request } = this;
    if (request) setTimeout(() => request.controller.abort(), request.started + PATIENCE_MS - performance.now());
    else void this.askUntilCurrent();
  }

  private async askUntilCurrent(): Promise<void> {
    showBusy(true);
    for (let current = false; !current; ) {
      const { question, form } = this;
      const controller = new AbortController();
      this.request = { started: performance.now(), controller };
      const outcome = await this.asker.settle(question, this.leeway, controller.signal).catch((error: Error) => {
        if (!controller.signal.aborted) showNotice(String(error));
      });
      current = question === this.question;
      if (!outcome || !form || form !== this.form) continue;
      if (current) this.adopt(outcome, form);
      if (outcome.answer && (current || !outcome.problem)) this.showAnswer(outcome, outcome.answer, form);
      if (outcome.problem && current) this.showFailure(outcome, outcome.problem, form);
    }
    this.request = undefined;
    showBusy(false);
  }

  /** The form and the URL show the question as it was answered. */
  private adopt({ question, notes, problem }: Outcome, form: Form): void {
    if (!isSame(question, this.question)) this.trail.replace(question);
    this.question = question;
    if (!problem) this.answered = question;
    form.show(question.options);
    this.panel.mark(Object.keys(this.filesOf(question)));
    for (const note of notes) form.advise(showNotice(note));
  }

  private showAnswer({ question, problem }: Outcome, answer: Answer, form: Form): void {
    const offers = this.router.offers(question, answer);
    const steps = offers.map(({ label, menu, follow }) => ({ label, menu, act: () => this.open(follow()) }));
    const asked = problem ? without(question, this.catalogue.outputsOf(question)) : question;
    form.blame();
    const prepare = (report: HTMLElement) => {
      warnOfMadeUp(report, this.catalogue.madeUpIn(question));
      form.advise(report);
    };
    showReport(answer.html, prepare, steps, this.downloads(asked, answer));
    if (this.workspace.isAtRisk(Object.keys(answer.files).flatMap((name) => this.workspace.at(name)))) {
      showNotice("This browser would not store what was written, so download it before you reload the page.");
    }
  }

  private showFailure({ question, answer }: Outcome, problem: Problem, form: Form): void {
    if (answer) showProblem(`Nothing is saved yet. ${form.words(problem)}`, [], "unsaved");
    else this.showRefusal(question, problem, form);
    form.advise(part("problem"));
  }

  private showRefusal(question: Question, problem: Problem, form: Form): void {
    const culprit = form.blame(problem);
    const isGiven = culprit !== undefined && culprit.name in question.options;
    const { answered } = this;
    const remedies: (Action | false | undefined)[] = [
      isGiven && !culprit.required && { label: `Clear ${labelOf(culprit)}`, act: () => this.change({ [culprit.name]: [] }, "chosen") },
      !problem.where && { label: "Try again", act: () => this.ask(this.leeway) },
      answered && { label: "Undo", act: () => this.open({ question: answered, notes: [] }) },
      { label: "Start again", act: () => this.openExample(this.catalogue.start(form.command)) },
    ];
    showProblem(form.words(problem), remedies.filter((one): one is Action => Boolean(one)), culprit && !isGiven ? "needed" : "error");
  }

  private downloads(question: Question, answer: Answer): Action[] {
    const stem = `podplan-${question.command.replace(" ", "-")}`;
    const fetched = (route: "html" | "csv") => () =>
      this.attempt(async () => download(`${stem}.${route}`, await render(route, question, this.filesOf(question))));
    return [
      ...Object.entries(answer.files).map(([name, text]) => ({ label: `↓ ${name}`, act: () => download(name, new Blob([text])) })),
      { label: "↓ Report", act: fetched("html") },
      { label: "↓ CSV", act: fetched("csv") },
      { label: "↓ JSON", act: () => download(`${stem}.json`, new Blob([JSON.stringify(answer.result, null, 2)])) },
    ];
  }
}
