// The user's own texts. One that the browser will not store still lasts as long as the tab.

import { signal } from "@preact/signals";
import { removeDraft, storeDraft, storedDraft, storedDrafts } from "./storage.js";
import { newDraft, type Text } from "./texts.js";

/** The newest first. */
export const drafts = signal<Text[]>([]);
/** The IDs of those that a reload would lose. */
export const unstored = signal<string[]>([]);

export function loadDrafts(): void {
  const isUnstored = ({ id }: Text) => unstored.value.includes(id);
  const stored = storedDrafts().filter((draft) => !isUnstored(draft));
  const all = [...drafts.value.filter(isUnstored), ...stored];
  drafts.value = all.sort((a, b) => (b.editedAt ?? 0) - (a.editedAt ?? 0));
}

export function keep(draft: Text): Text {
  drafts.value = [draft, ...drafts.value.filter(({ id }) => id !== draft.id)];
  const others = unstored.value.filter((id) => id !== draft.id);
  unstored.value = storeDraft(draft) ? others : [...others, draft.id];
  return draft;
}

/** If another tab changed the draft meanwhile, both versions are kept. */
export function rewrite(draft: Text, change: { name?: string; content?: string }): Text {
  const stored = unstored.value.includes(draft.id) ? undefined : storedDraft(draft.id);
  const isContested = stored !== undefined && stored.content !== draft.content;
  const edited = { ...draft, ...change, editedAt: Date.now() };
  return keep(isContested ? { ...edited, ...newDraft(edited.name, edited.content) } : edited);
}

export function discard({ id }: Text): void {
  removeDraft(id);
  drafts.value = drafts.value.filter((draft) => draft.id !== id);
  unstored.value = unstored.value.filter((other) => other !== id);
}
