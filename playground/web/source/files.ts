// Files into the editor, and out of it.

import { ask } from "../checking/checker.js";
import type { ReadFile } from "../checking/worker.js";
import { bytesOf, joinedForm } from "./bytes.js";
import { MAX_TEXT_MIB, type Text, TOO_LARGE } from "./texts.js";
import { attempt, draftOf, editor, notice, open, setCluster, shown } from "./workspace.js";

/** Dumps become the cluster, and all else the editor's text. */
export function openFiles(files: File[]): Promise<void> {
  return attempt(async () => {
    const all = await read(files);
    const [dumps, others] = [
      all.filter(({ isDump }) => isDump),
      all.filter(({ isDump }) => !isDump),
    ];
    if (dumps.length > 0) setCluster(draftFrom(dumps, true));
    if (others.length > 0) open(draftFrom(others, false));
  });
}

/** Any objects can stand for a cluster, if the user says so. */
export function openCluster(files: File[]): Promise<void> {
  return attempt(async () => setCluster(draftFrom(await read(files), true)));
}

function read(files: File[]): Promise<ReadFile[]> {
  const size = files.reduce((sum, file) => sum + file.size, 0);
  if (size > MAX_TEXT_MIB * 2 ** 20) throw new Error(TOO_LARGE);
  return ask("read", files);
}

/** Several files become one stream of documents. */
function draftFrom(files: ReadFile[], isDump: boolean): Text {
  const [only, other] = files;
  if (only && !other) return draftOf({ ...only, isDump });
  const content = files.map(({ content }) => content).join("\n---\n");
  return draftOf({
    name: `${files.length}-files.yaml`,
    content,
    form: joinedForm(content),
    isDump,
  });
}

export function download(): void {
  const { name, form } = shown.value;
  const file = new Blob([bytesOf(editor.text, form)], { type: "application/yaml" });
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
  if (form?.caveat) notice.value = { text: form.caveat };
}

export function acceptDrops(): void {
  const highlight = (on: boolean) => document.body.classList.toggle("dropping", on);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", () => highlight(false));
  addEventListener("drop", (event) => {
    highlight(false);
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    void openFiles([...event.dataTransfer.files]);
  });
}
