import { busy, findingsOf, isOfEditor, outcome } from "../checking/checker.js";
import type { Checked, View } from "../checking/worker.js";
import { Cluster } from "../doctor/cluster.js";
import { Faults } from "../doctor/faults.js";
import { view } from "../source/cluster.js";
import { moveToCluster, recheck } from "../source/workspace.js";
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
  const latest = outcome.value;
  if (latest.kind !== "plan" && latest.kind !== "diagnosis") return null;
  return (
    <>
      {latest.hasCluster && <Views checked={latest} />}
      <div id="findings" tabIndex={-1}>
        <Findings
          findings={findingsOf(latest)}
          resources={latest.kind === "plan" ? latest.report.resources : []}
          isOfEditor={isOfEditor(latest)}
        />
        {latest.kind === "diagnosis" && (
          <>
            <Faults faults={latest.diagnosis.findings} severity="error" />
            <Faults faults={latest.diagnosis.warnings} severity="warning" />
          </>
        )}
      </div>
      {latest.kind === "plan" && <Resources report={latest.report} />}
      {latest.kind === "diagnosis" && <Cluster diagnosis={latest.diagnosis} />}
    </>
  );
}

function Views({ checked: { kind, isDump } }: { checked: Checked }) {
  const button = (wanted: View, label: string) => (
    <button
      type="button"
      aria-pressed={(kind === "plan") === (wanted === "plan")}
      onClick={() => {
        view.value = wanted;
        recheck();
      }}
    >
      {label}
    </button>
  );
  return (
    <div class="views">
      <span class="hint">
        {isDump
          ? "This text has objects from a cluster. "
          : "Doctor examines the cluster. Plan fits your text into it."}
        {isDump && kind === "diagnosis" && (
          <button type="button" class="link" onClick={moveToCluster}>
            Use it as the cluster
          </button>
        )}
      </span>
      {button("doctor", "Doctor")}
      {button("plan", "Plan")}
    </div>
  );
}
