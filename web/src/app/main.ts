import { App } from "./app";
import { type Command, type Files, get, run } from "./client";
import { listenForFiles } from "./intake";
import { showProblem } from "./screen";
import { Workspace } from "./workspace";

async function start(): Promise<void> {
  const [commands, examples, { result }] = await Promise.all([
    get<Command[]>("commands"),
    get<Files>("examples"),
    run<Record<"models" | "systems", { name: string }[]>>({ command: "list", options: {} }),
  ]);
  const presets = { model: result.models.map(({ name }) => name), system: result.systems.map(({ name }) => name) };
  const workspace = new Workspace(examples, presets.system);
  await workspace.load();
  const app = new App(commands, workspace, presets);
  listenForFiles(app.receive);
  window.onhashchange = () => app.follow();
  app.follow();
}

start().catch((error: Error) => showProblem(error.message, [{ label: "Try again", act: () => location.reload() }], "error"));
