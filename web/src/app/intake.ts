// Files on their way into the page: dropped, chosen or pasted.
import { element } from "../dom";
import { type Content, describe, requireSendable } from "./client";
import { type Arrival, topOf } from "./workspace";

/** `field` is the option that they were aimed at, if any. */
export type Receiver = (arrivals: Promise<Arrival[]>, field?: string) => void;

/** As an Arrival, but not read yet. */
interface Found {
  path: string;
  files: [below: string, file: Blob][];
}

/** Enough of a file to see that it is not text, and for its reader to say so. */
const START_BYTES = 4096;

async function trimmedIfBinary(file: Blob): Promise<Blob> {
  const start = file.slice(0, START_BYTES);
  return new Uint8Array(await start.arrayBuffer()).includes(0) ? start : file;
}

async function contentOf(file: Blob): Promise<Content> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return { bytes: new TextDecoder("utf-16le").decode(Uint16Array.from(bytes)) };
  }
}

/** Of a checkpoint's folder only the model's configs and index matter, not its weights, tokenizer or code. */
async function withoutWeights(found: Found): Promise<Found> {
  const config = found.files.find(([below]) => below === "/config.json")?.[1];
  if (!config || (await describe({ "config.json": await contentOf(config) }))[0]?.kind !== "model") return found;
  const isConfig = /^\/(?!tokenizer|generation|.*processor)[^/]*(config|safetensors\.index)\.json$/;
  return { ...found, files: found.files.filter(([below]) => isConfig.test(below)) };
}

async function read(all: Found[]): Promise<Arrival[]> {
  const each = <From, To>(files: [string, From][], convert: (file: From) => Promise<To>) =>
    Promise.all(files.map(async ([below, file]): Promise<[string, To]> => [below, await convert(file)]));
  const wanted = await Promise.all(all.map(async (found) => ({ ...found, files: await each((await withoutWeights(found)).files, trimmedIfBinary) })));
  requireSendable(wanted.flatMap(({ files }) => files).reduce((total, [, file]) => total + file.size, 0));
  // In an option's value, a comma would part a name in two.
  return Promise.all(wanted.map(async ({ path, files }) => ({ path: path.replaceAll(",", "_"), files: await each(files, contentOf) })));
}

const single = (file: File): Found => ({ path: file.name, files: [["", file]] });

async function filesBelow(entry: FileSystemEntry, below: string): Promise<Found["files"]> {
  if (entry.isFile) return [[below, await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject))]];
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: Found["files"] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return files;
    const shown = batch.filter(({ name }) => !name.startsWith("."));
    files.push(...(await Promise.all(shown.map((child) => filesBelow(child, `${below}/${child.name}`)))).flat());
  }
}

async function fromItem(item: DataTransferItem): Promise<Found[]> {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  if (!entry?.isDirectory) return file ? [single(file)] : [];
  return [{ path: entry.name, files: await filesBelow(entry, "") }];
}

function fromFolder(files: File[]): Found[] {
  const path = topOf(files[0]?.webkitRelativePath ?? "");
  const all = files.map((file): [string, Blob] => [file.webkitRelativePath.slice(path.length), file]);
  return [{ path, files: all.filter(([below]) => !below.includes("/.")) }];
}

export function choose(what: "files" | "folder"): Promise<Arrival[]> {
  const input = element("input", { type: "file", multiple: true, webkitdirectory: what === "folder" });
  const chosen = new Promise<File[]>((resolve) => (input.onchange = () => resolve([...(input.files ?? [])])));
  input.click();
  return chosen.then((files) => read(what === "folder" ? fromFolder(files) : files.map(single)));
}

export function pasted(text: string): Promise<Arrival[]> {
  return Promise.resolve([{ path: /^format:/m.test(text) ? "pasted.yaml" : "pasted.txt", files: [["", text]] }]);
}

/** A box that takes pasted text as a file. */
export function pasteBox(prompt: string, receive: (arrivals: Promise<Arrival[]>) => void): HTMLElement {
  const box = element("textarea", { className: "paste", rows: 1, placeholder: prompt, ariaLabel: prompt, spellcheck: false });
  const take = (text: string) => {
    box.value = "";
    if (text.trim()) receive(pasted(text));
  };
  box.onchange = () => take(box.value);
  box.onpaste = (event) => {
    event.preventDefault();
    take(event.clipboardData?.getData("text") ?? "");
  };
  return box;
}

export function listenForFiles(receive: Receiver): void {
  const carriesFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files") ?? false;
  document.ondragover = (event) => {
    if (document.body.classList.toggle("dropping", carriesFiles(event))) event.preventDefault();
  };
  document.ondragleave = () => document.body.classList.remove("dropping");
  document.ondrop = (event) => {
    document.body.classList.remove("dropping");
    if (!carriesFiles(event)) return;
    event.preventDefault();
    const arrivals = Promise.all([...(event.dataTransfer?.items ?? [])].map(fromItem)).then((all) => read(all.flat()));
    receive(arrivals, (event.target as Element).closest<HTMLElement>(".takes-files")?.dataset.option);
  };
  document.onpaste = (event) => {
    const text = event.clipboardData?.getData("text") ?? "";
    if (!(event.target as Element).matches("input[type=text], textarea") && text.trim().includes("\n")) receive(pasted(text));
  };
}
