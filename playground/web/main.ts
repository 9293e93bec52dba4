import type { Report } from "slicegate";
import { showChange } from "./change.js";
import { byId, messageOf } from "./dom.js";
import { Editor } from "./editor.js";
import { showFindings, showVerdict, verdictOf } from "./findings.js";
import { acceptFiles, firstExample, offerExamples } from "./inputs.js";
import { Planner } from "./planner.js";
import { type Choice, choices, markChosen, showResources } from "./slices.js";

const TYPING_PAUSE_MS = 150;
const MAX_FILE_MIB = 16;

const example = byId<HTMLSelectElement>("example");
const editor = new Editor(byId("editor"), firstExample, onEdit);

let loading: Promise<WebAssembly.Module> | undefined;
let planner: Planner | undefined;
let chosen: Choice | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;
/** Counts edits, so that an answer about older text is dropped. */
let revision = 0;

offerExamples(example, open);
acceptFiles(openFiles);
void check();

/** Loaded once, but again after a failure. */
function policies(): Promise<WebAssembly.Module> {
  loading ??= fetch("slicegate.wasm")
    .then(async (response) => {
      if (!response.ok) throw new Error(`slicegate.wasm did not load: status ${response.status}.`);
      return WebAssembly.compile(await response.arrayBuffer());
    })
    .catch((error: unknown) => {
      loading = undefined;
      throw error;
    });
  return loading;
}

function onEdit(typed: boolean): void {
  revision++;
  if (typed) example.value = "";
  byId("file-error").replaceChildren();
  byId("results").ariaBusy = "true";
  clearTimeout(timer);
  timer = setTimeout(check, typed ? TYPING_PAUSE_MS : 0);
}

function open(text: string): void {
  chosen = undefined;
  editor.replace(text);
}

async function openFiles(files: File[]): Promise<void> {
  let reader: Planner | undefined;
  try {
    if (files.reduce((sum, file) => sum + file.size, 0) > MAX_FILE_MIB * 2 ** 20) {
      throw new Error(`The editor takes at most ${MAX_FILE_MIB} MiB. Use slicegate plan for more.`);
    }
    reader = new Planner(await policies());
    const texts = [];
    for (const file of files) texts.push(await reader.call("decode", file));
    open(texts.join("\n---\n"));
    example.value = "";
  } catch (error) {
    byId("file-error").replaceChildren(messageOf(error));
  } finally {
    reader?.stop();
  }
}

async function check(): Promise<void> {
  const checked = revision;
  try {
    const module = await policies();
    // A plan of thousands of pods takes seconds, and cannot be interrupted in any other way.
    if (planner?.busy) dropPlanner();
    planner ??= new Planner(module);
    const report = await planner.call("plan", editor.text);
    if (checked === revision) await show(report);
  } catch (error) {
    fail(error);
  }
  if (checked === revision) byId("results").ariaBusy = "false";
}

async function show(report: Report): Promise<void> {
  draw(report);
  showVerdict(byId("verdict"), verdictOf(report));
  const offered = [...choices(report.resources)];
  const next = offered.find(({ title }) => title === chosen?.title) ?? offered[0];
  if (next) await choose(next);
  else byId("change").hidden = true;
}

function draw({ findings, resources }: Report): void {
  editor.mark(findings);
  showFindings(byId("findings"), findings, (finding) => editor.reveal(finding));
  showResources(byId("resources"), resources, (choice) => {
    // While the text is ahead of the picture, a tile may stand for a pod that is gone.
    if (byId("results").ariaBusy === "false") choose(choice).catch(fail);
  });
}

async function choose(choice: Choice): Promise<void> {
  chosen = choice;
  markChosen(byId("resources"), choice.id);
  const hunks = await planner?.call("diff", choice.id);
  if (hunks && chosen === choice) showChange(byId("change"), choice.title, hunks);
}

/** The policies did not load, or ran out of memory. The next edit starts them afresh. */
function fail(error: unknown): void {
  dropPlanner();
  draw({ findings: [], resources: [] });
  byId("change").hidden = true;
  showVerdict(byId("verdict"), { state: "denied", title: "Not checked", detail: messageOf(error) });
}

function dropPlanner(): void {
  planner?.stop();
  planner = undefined;
}
