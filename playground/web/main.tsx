// text ─► source/ (editor, drafts, cluster, links) ─► checking/ (a worker) ─► results/ (what is drawn)

import { render } from "preact";
import { Results } from "./results/results.js";
import { Verdict } from "./results/verdict.js";
import { Source } from "./source/source.js";
import { start } from "./source/workspace.js";

const main = document.querySelector("main") as HTMLElement;
main.replaceChildren();
render(
  <>
    <Verdict />
    <Source />
    <Results />
  </>,
  main,
);
void start();
