// Files into the editor, and out of it.

import { ask } from "../checking/checker.js";
import { MAX_TEXT_MIB, TOO_LARGE } from "./texts.js";
import { attempt, editor, openAsDraft, shown } from "./workspace.js";

/** Several files become one stream of documents. */
export function openFiles(files: File[]): Promise<void> {
  return attempt(async () => {
    const size = files.reduce((sum, file) => sum + file.size, 0);
    if (size > MAX_TEXT_MIB * 2 ** 20) throw new Error(TOO_LARGE);
    const name = files.length === 1 ? files[0]?.name : undefined;
    openAsDraft(name ?? `${files.length}-files.yaml`, await ask("read", files));
  });
}

export function download(): void {
  const href = URL.createObjectURL(new Blob([editor.text], { type: "application/yaml" }));
  Object.assign(document.createElement("a"), { href, download: shown.value.name }).click();
  URL.revokeObjectURL(href);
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
