// From a question to its outcome. A value that the page supplied, or that an earlier choice left behind, gives way
// when the server refuses it, so that no command's rules have to be repeated here.
import { type Catalogue, culpritOf, optionNamed, readsFiles, subjectOf } from "./catalogue";
import { type Answer, type Option, Problem, run } from "./client";
import type { Outputs } from "./outputs";
import { isBorrowed, type Question, withBorrowed, without } from "./question";
import { labelOf } from "./views";
import type { Workspace } from "./workspace";

/** Which refused values may be left out: none while one is being typed, an example's after that, any after a choice. */
export interface Leeway {
  values: "none" | "borrowed" | "any";
  /** What the user has just set. */
  except?: string[];
}

export interface Outcome {
  /** As it was answered, or as it failed. */
  question: Question;
  answer?: Answer;
  /** Beside an answer, why its file could not be written. */
  problem?: Problem;
  /** Which of the user's values were left out, and which were filled in. */
  notes: string[];
}

/** A command may write further files, whose names follow from the one given. */
const MOST_RENAMES = 50;

export class Asker {
  constructor(private readonly catalogue: Catalogue, private readonly workspace: Workspace, private readonly outputs: Outputs) {}

  async settle(asked: Question, leeway: Leeway, signal: AbortSignal): Promise<Outcome> {
    const command = this.catalogue.command(asked.command);
    const changed = new Set<Option>();
    const notes: string[] = [];
    let first: Outcome | undefined;
    for (let question = asked; ; ) {
      const outcome = await this.attempt(question, signal);
      if (!outcome.problem) return { ...outcome, notes };
      first ??= outcome;
      const culprit = this.rivalIn(outcome.problem, question) ?? culpritOf(outcome.problem, command, question.options);
      const mended = culprit && !changed.has(culprit) && this.mend(question, culprit, leeway);
      if (!mended) {
        const isMissing = culprit && !changed.has(culprit) && !question.options[culprit.name];
        return this.unsaved(isMissing ? { ...outcome, notes } : first, signal);
      }
      const old = question.options[culprit.name];
      if (old && !isBorrowed(question, culprit.name)) notes.push(`Left out ${labelOf(culprit)} ${old.join(", ")}. ${outcome.problem.message}`);
      if (!old) notes.push(`${labelOf(culprit)} was needed, so ${mended.options[culprit.name]?.join(", ")} is filled in. Check that it suits you.`);
      changed.add(culprit);
      question = mended;
    }
  }

  /** An example's value that rules out the user's, as its training job does a rate to serve. */
  private rivalIn({ message, where }: Problem, question: Question): Option | undefined {
    if (isBorrowed(question, where.replace("--", ""))) return undefined;
    const name = /Leave out it or --([a-z\d-]+)/.exec(message)?.[1] ?? "";
    return isBorrowed(question, name) ? optionNamed(this.catalogue.command(question.command), name) : undefined;
  }

  private mend(question: Question, option: Option, { values, except = [] }: Leeway): Question | undefined {
    const { name } = option;
    if (values === "none" || except.includes(name) || option.type === "output") return undefined;
    if (!question.options[name]) {
      const value = this.standIn(question, option);
      return value && withBorrowed(question, { [name]: value });
    }
    const yields = isBorrowed(question, name) || (values === "any" && !readsFiles(option));
    return yields && !option.required ? without(question, [name]) : undefined;
  }

  /** A value for an option that turns out to be needed. An example cannot say what is missing from the user's file. */
  private standIn(question: Question, option: Option): string[] | undefined {
    if (option.suggested) return [option.suggested];
    const command = this.catalogue.command(question.command);
    if (option.type === "input" || question.options[subjectOf(command)?.name ?? ""]) return undefined;
    const likeness = ({ options }: Question) =>
      Object.entries(options).filter(([name, values]) => String(question.options[name]) === String(values)).length;
    const examples = this.catalogue.examplesOf(command).map(([, example]) => example);
    return examples.sort((a, b) => likeness(b) - likeness(a)).find(({ options }) => options[option.name])?.options[option.name];
  }

  /** Where only the file to save lacks something, the rest of the answer is still worth showing. */
  private async unsaved(failed: Outcome, signal: AbortSignal): Promise<Outcome> {
    const outputs = this.catalogue.outputsOf(failed.question);
    if (outputs.length === 0 || !failed.problem?.where) return failed;
    return { ...failed, answer: (await this.attempt(without(failed.question, outputs), signal)).answer };
  }

  /** What the command writes is in the workspace before the answer that says so is shown. */
  private async attempt(asked: Question, signal: AbortSignal): Promise<Outcome> {
    const { catalogue, workspace, outputs } = this;
    try {
      const avoided: string[] = [];
      for (let renames = 0; renames < MOST_RENAMES; renames++) {
        const question = outputs.named(asked, avoided);
        const answer = await run(question, workspace.neededBy(catalogue.inputsOf(question)), signal);
        if (Object.keys(answer.files).every((name) => outputs.mayWrite(question, name))) {
          await workspace.keep(answer.files, question);
          return { question, answer, notes: [] };
        }
        avoided.push(...Object.keys(answer.files));
      }
      throw new Problem("The files that this would write have names that are taken. Save under another name.");
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      return { question: asked, problem: error, notes: [] };
    }
  }
}
