// Drafts in the browser's storage. Each has a key of its own, so that tabs do not overwrite a list.

import { type Signal, signal } from "@preact/signals";
import type { Text } from "./texts.js";

const DRAFT = "slicegate.draft.";
const LAST_SHOWN = "slicegate.shown";

/** Storage throws where it is full or turned off, and the page must work there too. */
function attempt<Result>(use: () => Result): Result | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}

export function storedDraft(id: string): Text | undefined {
  const draft = attempt((): Text => JSON.parse(localStorage.getItem(DRAFT + id) ?? ""));
  if (typeof draft?.name !== "string" || typeof draft.content !== "string") return undefined;
  return { ...draft, id, editedAt: Number(draft.editedAt) || 0 };
}

export function storedDrafts(): Text[] {
  const keys = attempt(() => Object.keys(localStorage)) ?? [];
  const ids = keys.filter((key) => key.startsWith(DRAFT)).map((key) => key.slice(DRAFT.length));
  return ids.flatMap((id) => storedDraft(id) ?? []);
}

/** Whether the browser took it. */
export function storeDraft({ id, ...draft }: Text): boolean {
  const store = () => {
    localStorage.setItem(DRAFT + id, JSON.stringify(draft));
    return true;
  };
  return attempt(store) ?? false;
}

export function removeDraft(id: string): void {
  attempt(() => localStorage.removeItem(DRAFT + id));
}

/** The ID of what this tab last showed, or else any tab. */
export function lastShown(): string | null | undefined {
  return attempt(() => sessionStorage.getItem(LAST_SHOWN) ?? localStorage.getItem(LAST_SHOWN));
}

export function rememberShown(id: string): void {
  attempt(() => {
    sessionStorage.setItem(LAST_SHOWN, id);
    localStorage.setItem(LAST_SHOWN, id);
  });
}

/** A signal that outlasts a reload of this tab. */
export function tabSignal<Value extends string>(name: string): Signal<Value | undefined> {
  const key = `slicegate.${name}`;
  const kept = signal(
    attempt(() => (sessionStorage.getItem(key) ?? undefined) as Value | undefined),
  );
  kept.subscribe((value) =>
    attempt(() => (value ? sessionStorage.setItem(key, value) : sessionStorage.removeItem(key))),
  );
  return kept;
}
