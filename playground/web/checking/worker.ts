// Runs the policies off the page's thread. It keeps the latest plan, to answer for its pods.

import { diffLines } from "diff";
import {
  type Diagnosis,
  load,
  type Order,
  type Plan,
  type Report,
  type Slicegate,
} from "slicegate";
import { messageOf } from "../words.js";

export interface Hunk {
  kind: "added" | "removed" | "kept";
  lines: string[];
}

export type Checked =
  { kind: "plan"; report: Report; isDump: boolean } | { kind: "diagnosis"; diagnosis: Diagnosis };

const CRASHED =
  "The policies stopped, most likely for lack of memory. Try less text, or the command line.";

let slicegate: Promise<Slicegate>;
let latest: Plan | undefined;

const operations = {
  /** A dump goes to the doctor, unless the user wants it planned. */
  async check({ text, wantsPlan }: { text: string; wantsPlan: boolean }): Promise<Checked> {
    const { plan, doctor, isDump } = await slicegate;
    latest?.free();
    latest = undefined;
    const hasLiveObjects = isDump(text);
    if (hasLiveObjects && !wantsPlan) return { kind: "diagnosis", diagnosis: doctor(text) };
    latest = plan(text);
    return { kind: "plan", report: latest.report, isDump: hasLiveObjects };
  },

  async diff(id: number): Promise<Hunk[]> {
    if (!latest) return [];
    const { before, after } = latest.change(id);
    return diffLines(before, after).map(({ added, removed, value }) => ({
      kind: added ? "added" : removed ? "removed" : "kept",
      lines: value.replace(/\n$/, "").split("\n"),
    }));
  },

  async mend(finding: number) {
    return latest?.mend(finding);
  },

  async explain(code: string) {
    return (await slicegate).explain(code);
  },

  async catalog(_: undefined) {
    return (await slicegate).catalog();
  },

  async scaffold(order: Order) {
    return (await slicegate).scaffold(order);
  },

  async read(files: File[]) {
    const { read } = await slicegate;
    const texts = [];
    for (const file of files) texts.push(read(file.name, new Uint8Array(await file.arrayBuffer())));
    return texts.join("\n---\n");
  },
};

export type Operations = typeof operations;
export type Call = { id: number; name: keyof Operations; input: unknown };
export type Reply = { id: number; output: unknown } | { id: number; error: string };

self.onmessage = async ({ data }: MessageEvent<WebAssembly.Module | Call>) => {
  if (data instanceof WebAssembly.Module) {
    slicegate = load(data);
    return;
  }
  const { id, name, input } = data as Call;
  try {
    postMessage({ id, output: await operations[name](input as never) } satisfies Reply);
  } catch (error) {
    const crashed = error instanceof WebAssembly.RuntimeError;
    postMessage({ id, error: crashed ? CRASHED : messageOf(error) } satisfies Reply);
  }
};
