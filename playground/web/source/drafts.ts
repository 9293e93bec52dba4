// The user's own texts. One that the browser will not store still lasts as long as the tab.
//
// Tabs share the storage, and each may hold an older copy of a draft. So every change is made to
// the stored draft, and text is overwritten only by the tab that showed it.

import { computed, signal } from "@preact/signals";
import { removeDraft, storeDraft, storedDraft, storedDrafts } from "./storage.js";
import type { Text } from "./texts.js";

/** The newest first, with the deleted ones. */
export const allDrafts = signal<Text[]>([]);
export const drafts = computed(() => allDrafts.value.filter(({ isDeleted }) => !isDeleted));
export const deletedDrafts = computed(() => allDrafts.value.filter(({ isDeleted }) => isDeleted));
/** The IDs of those that a reload would lose. */
export const unstored = signal<string[]>([]);

export function loadDrafts(): void {
  const isUnstored = ({ id }: Text) => unstored.value.includes(id);
  const stored = storedDrafts().filter((draft) => !isUnstored(draft));
  setDrafts([...allDrafts.value.filter(isUnstored), ...stored]);
}

/** A new draft with the text's content, under a name that no other has. */
export function createDraft(text: Omit<Text, "id">): Text {
  const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
  const name = freeName(text.name, id);
  return keep({ ...text, id, name, editedAt: Date.now(), isDeleted: undefined });
}

/** If another tab changed the draft meanwhile, both versions are kept. An edit undoes a deletion. */
export function rewrite(draft: Text, content: string): Text {
  const current = latest(draft);
  if (current.content !== draft.content) return createDraft({ ...draft, content });
  return keep({ ...current, content, editedAt: Date.now(), isDeleted: undefined });
}

/** Changes anything but the content, and gives the draft as it is stored. */
export function amend(draft: Text, change: Partial<Omit<Text, "id" | "content">>): Text {
  return keep({ ...latest(draft), ...change });
}

export function erase({ id }: Text): void {
  removeDraft(id);
  setDrafts(allDrafts.value.filter((draft) => draft.id !== id));
  unstored.value = unstored.value.filter((other) => other !== id);
}

/** `train.yaml`, or else `train-2.yaml`, for the draft with this ID. */
export function freeName(wanted: string, id: string): string {
  const taken = new Set(allDrafts.value.filter((draft) => draft.id !== id).map(({ name }) => name));
  let name = wanted;
  for (let number = 2; taken.has(name); number++) {
    name = wanted.replace(/(\.\w+)?$/, (extension) => `-${number}${extension}`);
  }
  return name;
}

function latest(draft: Text): Text {
  const own = allDrafts.value.find(({ id }) => id === draft.id && unstored.value.includes(id));
  return own ?? storedDraft(draft.id) ?? draft;
}

function keep(draft: Text): Text {
  setDrafts([draft, ...allDrafts.value.filter(({ id }) => id !== draft.id)]);
  const others = unstored.value.filter((id) => id !== draft.id);
  unstored.value = storeDraft(draft) ? others : [...others, draft.id];
  return draft;
}

function setDrafts(all: Text[]): void {
  allDrafts.value = all.sort((a, b) => (b.editedAt ?? 0) - (a.editedAt ?? 0));
}
