import { findingsOf, outcome } from "../checking/checker.js";
import { recheck } from "../source/workspace.js";
import { headlineOf } from "./headline.js";
import { focusResults } from "./scrolling.js";

/** It stays in view while the page or the results scroll. */
export function Verdict() {
  const { kind } = outcome.value;
  const { state, title, detail } = headlineOf(outcome.value);
  const hasFindings =
    findingsOf(outcome.value).length > 0 ||
    (kind === "diagnosis" &&
      outcome.value.diagnosis.findings.length + outcome.value.diagnosis.warnings.length > 0);
  return (
    <div id="verdict" data-state={state}>
      <p role="status">
        <strong>{title}</strong> <span>{detail}</span>
      </p>
      {kind === "failure" && (
        <button type="button" onClick={tryAgain}>
          Try again
        </button>
      )}
      {hasFindings && (
        <button type="button" class="link" onClick={goToFindings}>
          Findings
        </button>
      )}
    </div>
  );
}

function tryAgain(): void {
  focusResults();
  recheck();
}

function goToFindings(): void {
  const findings = document.getElementById("findings");
  findings?.scrollIntoView();
  findings?.focus({ preventScroll: true });
}
