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
import { type FileForm, formOf } from "../source/bytes.js";
import { messageOf } from "../words.js";

export interface Hunk {
  kind: "added" | "removed" | "kept";
  lines: string[];
}

export type View = "doctor" | "plan";

export interface Question {
  text: string;
  /** The dump beside the editor. */
  cluster?: string;
  view?: View;
}

export type Checked = {
  /** Whether the editor's own text holds a dump. That then stands for the cluster. */
  isDump: boolean;
  hasCluster: boolean;
} & ({ kind: "plan"; report: Report } | { kind: "diagnosis"; diagnosis: Diagnosis });

export interface ReadFile {
  name: string;
  content: string;
  form: FileForm;
  /** It holds a dump, and no new workload. */
  isDump: boolean;
}

const CRASHED =
  "The policies stopped, most likely for lack of memory. Try less text, or the command line.";

let slicegate: Promise<Slicegate>;
let latest: Plan | undefined;

const operations = {
  /** Unless the user has chosen, a dump goes to the doctor, and a workload beside it is planned. */
  async check({ text, cluster, view }: Question): Promise<Checked> {
    const policies = await slicegate;
    latest?.free();
    latest = undefined;
    const isDump = policies.isDump(text);
    const dump = isDump ? text : cluster;
    const about = { isDump, hasCluster: dump !== undefined };
    const wantsDoctor = view ? view === "doctor" : isDump || text.trim() === "";
    if (dump !== undefined && wantsDoctor) {
      return { kind: "diagnosis", diagnosis: policies.doctor(dump), ...about };
    }
    latest = policies.plan(text, isDump ? { dumpIsContext: true } : { context: cluster });
    return { kind: "plan", report: latest.report, ...about };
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

  async read(files: File[]): Promise<ReadFile[]> {
    const policies = await slicegate;
    const all = [];
    for (const file of files) {
      const bytes = new Uint8Array(await file.arrayBuffer());
      const content = policies.read(file.name, bytes);
      const isDump = policies.isDump(content) && !hasNewWorkload(policies, content);
      all.push({ name: file.name, content, form: formOf(bytes, content), isDump });
    }
    return all;
  },
};

function hasNewWorkload({ plan }: Slicegate, dump: string): boolean {
  const planned = plan(dump, { dumpIsContext: true });
  const found = planned.entries().length > 0;
  planned.free();
  return found;
}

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
