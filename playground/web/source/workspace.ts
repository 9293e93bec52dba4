// Which text the editor shows. Opening one never overwrites another.

import type { EditorState } from "@codemirror/state";
import { signal } from "@preact/signals";
import { check, findingsOf, invalidate, outcome, wantsPlan } from "../checking/checker.js";
import { messageOf } from "../words.js";
import { discard, drafts, keep, loadDrafts, rewrite, unstored } from "./drafts.js";
import { Editor } from "./editor.js";
import { holdsText, textOf } from "./link.js";
import { lastShown, rememberShown } from "./storage.js";
import { examples, firstExample, isDraft, newDraft, type Text } from "./texts.js";

const TYPING_PAUSE_MS = 150;
export const LINK_ID = "link";

/** What the page has to say about the last thing that the user did. */
export interface Notice {
  text: string;
  isError?: boolean;
  link?: string;
  undo?: () => void;
}

export const editor = new Editor(onEdit);
export const shown = signal<Text>(firstExample);
/** Where the way back leads, until the next edit. */
export const previous = signal<Text | undefined>(undefined);
export const notice = signal<Notice | undefined>(undefined);
/** Counts the texts that were opened. Results keep their place only within one. */
export const opened = signal(0);

const histories = new Map<string, EditorState>();
let timer: ReturnType<typeof setTimeout> | undefined;

export async function start(): Promise<void> {
  loadDrafts();
  show(find(lastShown()) ?? firstExample);
  addEventListener("storage", loadDrafts);
  addEventListener("hashchange", openLink);
  addEventListener("online", () => outcome.value.kind === "failure" && recheck());
  addEventListener("pagehide", save);
  addEventListener("beforeunload", (event) => {
    save();
    if (unstored.value.length > 0) event.preventDefault();
  });
  outcome.subscribe((latest) => {
    editor.mark(findingsOf(latest));
    if (latest.kind === "plan") nameAfter(latest.report.resources[0]?.name);
    if (latest.kind === "diagnosis") nameAfter("dump");
  });
  await openLink();
}

export function find(id: string | null | undefined): Text | undefined {
  return [...drafts.value, ...examples].find((text) => text.id === id);
}

export function open(text: Text): void {
  save();
  const left = shown.value;
  if (isDraft(left)) histories.set(left.id, editor.state);
  // After a look at several examples, the way back still leads to the user's own text.
  if (isDraft(left) || !isDraft(previous.value)) previous.value = left;
  if (previous.value?.id === text.id) previous.value = undefined;
  if (text.id !== LINK_ID) forgetLink();
  show(text);
}

export function openAsDraft(name: string, content: string): void {
  const same = drafts.value.find((draft) => draft.name === name && draft.content === content);
  open(same ?? keep({ ...newDraft(name, content), isFile: true }));
}

export function openNew(content: string): void {
  open(keep(newDraft("new.yaml", content)));
}

export function goBack(): void {
  const text = previous.value;
  if (text) open(find(text.id) ?? text);
}

export function deleteShown(): void {
  save();
  const deleted = shown.value;
  discard(deleted);
  previous.value = undefined;
  show(drafts.value[0] ?? firstExample);
  notice.value = { text: `Deleted ${deleted.name}.`, undo: () => open(keep(deleted)) };
}

export function recheck(): void {
  clearTimeout(timer);
  save();
  void check(editor.text);
}

/** Runs what the user asked for, and shows why if it fails. */
export async function attempt(action: () => Promise<void>): Promise<void> {
  try {
    await action();
  } catch (error) {
    notice.value = { text: messageOf(error), isError: true };
  }
}

function show(text: Text): void {
  editor.show(text.content, histories.get(text.id));
  // The editor's own form of it, so that other line ends do not count as an edit.
  shown.value = isDraft(text) ? text : { ...text, content: editor.text };
  if (text.id !== LINK_ID) rememberShown(text.id);
  notice.value = undefined;
  wantsPlan.value = false;
  opened.value++;
  recheck();
}

function onEdit(): void {
  previous.value = undefined;
  notice.value = undefined;
  invalidate();
  clearTimeout(timer);
  timer = setTimeout(recheck, TYPING_PAUSE_MS);
}

function save(): void {
  const [text, content] = [shown.value, editor.text];
  if (content === text.content) return;
  shown.value = isDraft(text) ? rewrite(text, { content }) : keep(newDraft(text.name, content));
  rememberShown(shown.value.id);
  forgetLink();
}

function nameAfter(object: string | undefined): void {
  const [text, name] = [shown.value, `${object}.yaml`];
  if (!object || !isDraft(text) || text.isFile || text.name === name) return;
  shown.value = rewrite(text, { name });
  rememberShown(shown.value.id);
}

async function openLink(): Promise<void> {
  if (!holdsText(location.hash)) return;
  await attempt(async () => {
    const fragment = location.hash;
    const content = await textOf(fragment);
    open({ id: LINK_ID, name: "shared.yaml", content });
    history.replaceState(null, "", fragment);
  });
}

/** Else a reload would show the link's text in place of the editor's. */
function forgetLink(): void {
  if (holdsText(location.hash)) history.replaceState(null, "", location.pathname + location.search);
}
