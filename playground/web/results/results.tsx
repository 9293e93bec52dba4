import { busy, outcome } from "../checking/checker.js";
import { Findings } from "./findings.js";
import { Resources } from "./resources.js";

export function Results() {
  return (
    <section id="results" aria-label="Results" aria-busy={busy} tabIndex={-1}>
      <Outcome />
    </section>
  );
}

function Outcome() {
  if (outcome.value.kind !== "plan") return null;
  const { findings, resources } = outcome.value.report;
  return (
    <>
      <Findings findings={findings} />
      <Resources resources={resources} />
    </>
  );
}
