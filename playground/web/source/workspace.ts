// Which text the editor shows. Opening one never overwrites another.

import type { EditorState } from "@codemirror/state";
import { batch, computed, signal } from "@preact/signals";
import {
  check,
  invalidate,
  isOfEditor,
  marksOf,
  type Outcome,
  outcome,
} from "../checking/checker.js";
import { isLoaded, LoadError } from "../checking/policies.js";
import type { View } from "../checking/worker.js";
import { messageOf } from "../words.js";
import { cluster, clusterId, view } from "./cluster.js";
import {
  allDrafts,
  amend,
  createDraft,
  drafts,
  freeName,
  loadDrafts,
  rewrite,
  unstored,
} from "./drafts.js";
import { Editor } from "./editor.js";
import { holdsText, textOf } from "./link.js";
import { lastShown, rememberShown } from "./storage.js";
import { blank, examples, firstExample, isDraft, type Text } from "./texts.js";

const TYPING_PAUSE_MS = 150;
export const LINK_ID = "link";

/** What the page has to say about the last thing that the user did. */
export interface Notice {
  text: string;
  isError?: boolean;
  /** It holds only until the policies have loaded. */
  isOfLoading?: boolean;
  isOfDeletion?: boolean;
  link?: string;
  undo?: () => void;
}

export const editor = new Editor(onEdit);
export const shown = signal<Text>(firstExample);
/** The shown text as it is stored now. Another tab may have changed, deleted or erased it. */
export const stored = computed(() => find(shown.value.id));
/** Where the way back leads, until the next edit. */
export const previous = signal<Text | undefined>(undefined);
export const notice = signal<Notice | undefined>(undefined);
/** Counts the texts that were opened. Results keep their place only within one. */
export const opened = signal(0);

const histories = new Map<string, EditorState>();
let timer: ReturnType<typeof setTimeout> | undefined;

export async function start(): Promise<void> {
  loadDrafts();
  show(find(lastShown()) ?? firstExample, view.value);
  addEventListener("storage", followOtherTabs);
  addEventListener("visibilitychange", save);
  addEventListener("hashchange", openLink);
  addEventListener("online", () => outcome.value.kind === "failure" && recheck());
  addEventListener("pagehide", save);
  addEventListener("beforeunload", (event) => {
    save();
    if (unstored.value.length > 0) event.preventDefault();
  });
  outcome.subscribe((latest) => {
    editor.mark(marksOf(latest));
    describeShown(latest);
  });
  isLoaded.subscribe((loaded) => {
    if (loaded && notice.value?.isOfLoading) notice.value = undefined;
    if (loaded && outcome.value.kind === "failure") recheck();
  });
  await openLink();
}

export function find(id: string | null | undefined): Text | undefined {
  return [...allDrafts.value, ...examples, blank].find((text) => text.id === id);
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

/** The draft for a file. One that was opened before, and not edited, serves again. */
export function draftOf(file: Pick<Text, "name" | "content" | "form" | "isDump">): Text {
  const same = drafts.value.find(
    ({ name, content }) => name === file.name && content === file.content,
  );
  return same ? amend(same, file) : createDraft({ ...file, isFile: true });
}

export function openNew(content: string): void {
  open(createDraft({ name: "new.yaml", content }));
}

/** Puts the dump beside the editor, and has doctor look at it. */
export function setCluster(dump: Text): void {
  clusterId.value = dump.id;
  // An example is not what the user wants to fit there.
  const isOwn =
    isDraft(shown.value) || shown.value.id === LINK_ID || editor.text !== shown.value.content;
  if (!isOwn || shown.value.id === dump.id) open(blank);
  view.value = "doctor";
  recheck();
}

/** Moves the editor's dump to the cluster's place, and leaves the editor to a workload. */
export function moveToCluster(): void {
  save();
  const text = shown.value;
  const isKept = text.id !== LINK_ID && stored.value?.content === text.content;
  if (!isKept) shown.value = createDraft(text);
  if (isDraft(shown.value))
    shown.value = amend(shown.value, { isDump: true, isDeleted: undefined });
  setCluster(shown.value);
  editor.focus();
}

export function goBack(): void {
  const text = previous.value;
  if (text) open(find(text.id) ?? text);
}

export function recheck(): void {
  clearTimeout(timer);
  save();
  const beside = cluster.value?.id === shown.value.id ? undefined : cluster.value?.content;
  void check({ text: editor.text, cluster: beside, view: view.value });
}

/** Runs what the user asked for, and shows why if it fails. */
export async function attempt(action: () => Promise<void>): Promise<void> {
  try {
    await action();
  } catch (error) {
    notice.value = {
      text: messageOf(error),
      isError: true,
      isOfLoading: error instanceof LoadError,
    };
  }
}

function show(text: Text, wanted?: View): void {
  editor.show(text.content, histories.get(text.id));
  // The editor's own form of it, so that other line ends do not count as an edit.
  shown.value = isDraft(text) ? text : { ...text, content: editor.text };
  if (text.id !== LINK_ID) rememberShown(text.id);
  notice.value = text.form?.caveat ? { text: text.form.caveat } : undefined;
  view.value = wanted;
  opened.value++;
  recheck();
}

function onEdit(): void {
  previous.value = undefined;
  notice.value = undefined;
  // Whoever writes a workload wants to see its plan.
  if (view.value === "doctor") view.value = undefined;
  invalidate();
  clearTimeout(timer);
  timer = setTimeout(recheck, TYPING_PAUSE_MS);
}

export function save(): void {
  const [text, content] = [shown.value, editor.text];
  if (content === text.content) return;
  batch(() => {
    shown.value = isDraft(text) ? rewrite(text, content) : createDraft({ ...text, content });
    if (clusterId.value === text.id) clusterId.value = shown.value.id;
  });
  rememberShown(shown.value.id);
  forgetLink();
}

function followOtherTabs(): void {
  const before = cluster.value?.content;
  loadDrafts();
  if (cluster.value?.content !== before) recheck();
}

/** Names the draft after its first object, and notes whether it can serve as a cluster. */
function describeShown(latest: Outcome): void {
  const draft = stored.peek();
  if (!("isDump" in latest) || !isOfEditor(latest)) return;
  if (!draft || !isDraft(draft) || draft.content !== editor.text) return;
  const object = latest.kind === "plan" ? latest.report.resources[0]?.name : "dump";
  const name = object && !draft.isFile ? freeName(`${object}.yaml`, draft.id) : draft.name;
  const isDump = latest.isDump || draft.id === clusterId.peek();
  if (name === draft.name && isDump === Boolean(draft.isDump)) return;
  shown.value = { ...amend(draft, { name, isDump }), content: draft.content };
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
