// The texts that the editor can show: examples, the user's drafts, and that of a link.

import type { FileForm } from "./bytes.js";

/** The files of examples/, by their paths in it. */
declare const EXAMPLES: Record<string, string>;
/** The same for playground/examples/. */
declare const DUMPS: Record<string, string>;

export interface Text {
  id: string;
  /** As a file. */
  name: string;
  content: string;
  /** When it last changed. Only a draft has this: an edit makes one of any other text. */
  editedAt?: number;
  /** Whether it keeps its name. Any other draft is named after its first object. */
  isFile?: boolean;
  /** How its file was saved, where that is not plain UTF-8. */
  form?: FileForm;
  /** Whether it is offered as a cluster. */
  isDump?: boolean;
  /** A deleted draft stays in storage until it is erased. */
  isDeleted?: boolean;
}

export const MAX_TEXT_MIB = 16;
export const TOO_LARGE = `The editor takes at most ${MAX_TEXT_MIB} MiB. Use the command line for more.`;

export const examples: Text[] = Object.entries({ ...EXAMPLES, ...DUMPS }).map(([id, content]) => ({
  id,
  name: id.replace(/^.*\//, ""),
  content,
  isDump: id in DUMPS,
}));

export const blank: Text = { id: "blank", name: "workload.yaml", content: "" };

export function groupOf({ id, isDump }: Text): string {
  if (isDump) return "Dumps of a cluster, for the doctor";
  return id.startsWith("broken/") ? "Broken examples, for you to mend" : "Examples";
}

export const firstExample = examples.find(({ id }) => id === "multislice.yaml") as Text;

export const isDraft = (text: Text | undefined): boolean => text?.editedAt !== undefined;
