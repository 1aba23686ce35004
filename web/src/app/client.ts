// The routes of docs/ui.md.
import { type Question, sendable } from "./question";

/** As commands::kFileKinds names them: "model", "nccl_log". */
export type Kind = string;

export interface Option {
  name: string;
  /** Those that are not named here are typed into a box. */
  type: "flag" | "text" | "choice" | "integer" | "number" | "model" | "system" | "input" | "output";
  help: string;
  group: string;
  label: string;
  default: string;
  suggested: string;
  least: number;
  most: number;
  choices: string[];
  takes: Kind[];
  list: boolean;
  required: boolean;
  positional: boolean;
}

export interface Command {
  name: string;
  summary: string;
  examples: string[];
  featured: string[];
  options: Option[];
}

/** A file that is not UTF-8 goes as one character for each byte, so that its reader sees what it would on a disk. */
export type Content = string | { bytes: string };

/** By name. */
export type Files = Record<string, Content>;

/** What the server's readers make of a file. */
export interface Description {
  name: string;
  kind: Kind | null;
  summary: string;
  /** Empty if the file can be used. */
  problem: string;
  /** The other files that it refers to. */
  uses: string[];
  most_gpus: number | null;
  unknown_gpu: boolean;
}

export interface NextStep {
  label: string;
  command: string;
  changes: [option: string, value: string][];
  menu: string;
}

export interface Answer<Result = unknown> {
  result: Result;
  html: string;
  files: Record<string, string>;
  steps: NextStep[];
}

export class Problem extends Error {
  /** `where` is a flag, or a place in a file. */
  constructor(message: string, readonly where = "") {
    super(message);
  }
}

/** The server takes 64 MiB, which leaves room for JSON's escapes. */
const MOST_BYTES = 48 << 20;

export const lengthOf = (content: Content) => (typeof content === "string" ? content : content.bytes).length;

export function requireSendable(bytes: number): void {
  if (bytes > MOST_BYTES) {
    throw new Problem(`The files are larger than the web page's limit of ${MOST_BYTES >> 20} MiB. Use the command line.`);
  }
}

async function call(route: string, request?: RequestInit): Promise<Response> {
  const response = await fetch(`api/${route}`, request).catch(() => {
    request?.signal?.throwIfAborted();
    throw new Problem("podplan does not answer. Start `podplan ui` again.");
  });
  if (response.ok) return response;
  const { error, where } = (await response.json()) as { error: string; where: string };
  throw new Problem(error, where);
}

async function post(route: string, question: object, files: Files, signal?: AbortSignal): Promise<Response> {
  requireSendable(Object.values(files).reduce((total, content) => total + lengthOf(content), 0));
  const headers = { "Content-Type": "application/json" };
  return call(route, { method: "POST", headers, body: JSON.stringify({ ...question, files }), signal });
}

export async function get<Body>(route: "commands" | "examples"): Promise<Body> {
  return (await call(route)).json() as Promise<Body>;
}

export async function describe(files: Files): Promise<Description[]> {
  return (await post("describe", {}, files)).json() as Promise<Description[]>;
}

export async function run<Result>(question: Question, files: Files = {}, signal?: AbortSignal): Promise<Answer<Result>> {
  return (await post("run", sendable(question), files, signal)).json() as Promise<Answer<Result>>;
}

export async function render(route: "html" | "csv", question: Question, files: Files): Promise<Blob> {
  return (await post(route, sendable(question), files)).blob();
}
