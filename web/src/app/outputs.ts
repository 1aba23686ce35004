// The names under which questions save. Editing a question rewrites its own file, and nothing else replaces a file.
import type { Catalogue } from "./catalogue";
import { isBorrowed, isSame, itemsOf, type Question, without } from "./question";
import { firstVariant, type Workspace } from "./workspace";

export class Outputs {
  constructor(private readonly catalogue: Catalogue, private readonly workspace: Workspace) {}

  /** Whether `name` is free, or was made by this command from the same files. */
  mayWrite(question: Question, name: string): boolean {
    const maker = this.workspace.get(name)?.maker;
    const files = (one: Question) => String(itemsOf(this.catalogue.inputsOf(one)).filter((path) => this.workspace.holds(path)));
    return maker ? maker.command === question.command && files(maker) === files(question) : this.workspace.isFree(name);
  }

  /** For an edited question. `avoided` are names that it must not take. */
  named(question: Question, avoided: string[] = []): Question {
    return this.renamed(question, (name) => !avoided.includes(name) && this.mayWrite(question, name));
  }

  /** For a question that starts afresh, such as an example: it takes over only a file that it would write unchanged. */
  namedAfresh(question: Question): Question {
    const bare = (one: Question) => without(one, this.catalogue.outputsOf(one));
    return this.renamed(question, (name) => {
      const maker = this.workspace.get(name)?.maker;
      return maker ? isSame(bare(maker), bare(question)) : this.workspace.isFree(name);
    });
  }

  private renamed(question: Question, isFree: (name: string) => boolean): Question {
    const variant = (option: string, name: string) => {
      // The page's own names count on, so that "a-2.sh" is followed by "a-3.sh".
      const first = isBorrowed(question, option) ? name.replace(/-\d+(?=\.\w+$)/, "") : name;
      return first === name || isFree(name) ? firstVariant(name, isFree) : firstVariant(first, (one) => this.workspace.isFree(one) && isFree(one));
    };
    const names = this.catalogue.outputsOf(question).map((option) => [option, question.options[option]?.map((name) => variant(option, name))]);
    const renamed = { ...question, options: { ...question.options, ...Object.fromEntries(names) } };
    return isSame(renamed, question) ? question : renamed;
  }
}
