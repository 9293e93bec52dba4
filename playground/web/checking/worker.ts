// Runs the policies off the page's thread. It keeps the latest plan, to answer for its pods.

import { diffLines } from "diff";
import { load, type Plan, type Slicegate } from "slicegate";
import { messageOf } from "../words.js";

export interface Hunk {
  kind: "added" | "removed" | "kept";
  lines: string[];
}

const CRASHED =
  "The policies stopped, most likely for lack of memory. Try less text, or the command line.";

let slicegate: Promise<Slicegate>;
let latest: Plan | undefined;

const operations = {
  async plan(text: string) {
    const { plan } = await slicegate;
    latest?.free();
    latest = undefined;
    latest = plan(text);
    return latest.report;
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
