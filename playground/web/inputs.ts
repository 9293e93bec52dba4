// The ways to get a manifest into the editor: examples, the file picker, and dropping.

import { byId, element } from "./dom.js";

/** The files of examples/, by their paths in it. */
declare const EXAMPLES: Record<string, string>;

const FIRST_EXAMPLE = "multislice.yaml";

export const firstExample = EXAMPLES[FIRST_EXAMPLE] ?? "";

export function offerExamples(select: HTMLSelectElement, open: (text: string) => void): void {
  const groups = [
    { label: "Admitted", names: Object.keys(EXAMPLES).filter((name) => !isBroken(name)) },
    { label: "Broken, for you to mend", names: Object.keys(EXAMPLES).filter(isBroken) },
  ];
  for (const { label, names } of groups) {
    const options = names.map((value) => element("option", { value }, value.replace(/^.*\//, "")));
    select.append(element("optgroup", { label }, ...options));
  }
  select.value = FIRST_EXAMPLE;
  select.addEventListener("change", () => open(EXAMPLES[select.value] ?? ""));
}

function isBroken(name: string): boolean {
  return name.startsWith("broken/");
}

export function acceptFiles(open: (files: File[]) => void): void {
  const picker = byId<HTMLInputElement>("file");
  byId("open").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    if (picker.files?.length) open([...picker.files]);
    picker.value = "";
  });

  const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files");
  const highlight = (on: boolean) => document.body.classList.toggle("dropping", on);
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", () => highlight(false));
  addEventListener("drop", (event) => {
    highlight(false);
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    open([...event.dataTransfer.files]);
  });
}
