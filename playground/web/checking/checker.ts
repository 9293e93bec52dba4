// Keeps the outcome in step with the text.

import { batch, effect, signal } from "@preact/signals";
import type { Finding } from "slicegate";
import { messageOf } from "../words.js";
import { Planner } from "./planner.js";
import { policies } from "./policies.js";
import type { Checked, Hunk, Operations, Question } from "./worker.js";

export type Outcome = { kind: "loading" } | { kind: "failure"; cause: string } | Checked;

export const outcome = signal<Outcome>({ kind: "loading" });
/** Whether the text is ahead of the outcome. */
export const busy = signal(true);

let planner: Planner | undefined;
/** Counts edits, so that an answer about older text is dropped. */
let revision = 0;

/** Those that have a place in a text. */
export function findingsOf(outcome: Outcome): Finding[] {
  if (outcome.kind === "plan") return outcome.report.findings;
  return outcome.kind === "diagnosis" ? outcome.diagnosis.unreadable : [];
}

/** Whether they are about the editor's text, and not about the cluster beside it. */
export const isOfEditor = (outcome: Outcome): boolean =>
  outcome.kind === "plan" || (outcome.kind === "diagnosis" && outcome.isDump);

export const marksOf = (outcome: Outcome): Finding[] =>
  isOfEditor(outcome) ? findingsOf(outcome) : [];

export function invalidate(): void {
  revision++;
  busy.value = true;
}

export async function check(question: Question): Promise<void> {
  invalidate();
  const checked = revision;
  let next: Outcome;
  try {
    const module = await policies();
    if (checked !== revision) return;
    // A plan of thousands of pods takes seconds, and cannot be interrupted in any other way.
    if (planner?.busy) dropPlanner();
    planner ??= new Planner(module);
    next = await planner.call("check", question);
  } catch (error) {
    next = failure(error);
  }
  if (checked !== revision) return;
  batch(() => {
    outcome.value = next;
    busy.value = false;
  });
}

/** Of an object or a pod of the latest plan. */
export async function diff(id: number): Promise<Hunk[] | undefined> {
  try {
    return await planner?.call("diff", id);
  } catch (error) {
    outcome.value = failure(error);
    return undefined;
  }
}

/** The text with this finding mended. Undefined if an edit has taken the finding away. */
export async function mended(finding: Finding): Promise<string | undefined> {
  await idle();
  const asked = revision;
  const findings = findingsOf(outcome.value);
  const identity = ({ code, path, resource, mend }: Finding) =>
    JSON.stringify([code, path, resource, mend?.changes, mend?.resize]);
  const index = findings.findIndex((each) => identity(each) === identity(finding));
  const text = index < 0 ? undefined : await planner?.call("mend", index);
  return asked === revision ? text : undefined;
}

function idle(): Promise<void> {
  return new Promise((resolve) => {
    effect(function () {
      if (busy.value) return;
      this.dispose();
      resolve();
    });
  });
}

/** Asks a worker of its own, which neither waits for a plan nor ends with one. */
export async function ask<Name extends keyof Operations>(
  name: Name,
  input: Parameters<Operations[Name]>[0],
): Promise<Awaited<ReturnType<Operations[Name]>>> {
  const helper = new Planner(await policies());
  try {
    return await helper.call(name, input);
  } finally {
    helper.stop();
  }
}

/** The policies did not load, or ran out of memory. The next check starts them afresh. */
function failure(error: unknown): Outcome {
  dropPlanner();
  return { kind: "failure", cause: messageOf(error) };
}

function dropPlanner(): void {
  planner?.stop();
  planner = undefined;
}
