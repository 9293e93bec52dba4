import { busy, findingsOf, outcome, wantsPlan } from "../checking/checker.js";
import { Cluster } from "../doctor/cluster.js";
import { Faults } from "../doctor/faults.js";
import { recheck } from "../source/workspace.js";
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
      {(latest.kind === "diagnosis" || latest.isDump) && <Views />}
      <div id="findings" tabIndex={-1}>
        <Findings findings={findingsOf(latest)} />
        {latest.kind === "diagnosis" && <Faults faults={latest.diagnosis.findings} />}
      </div>
      {latest.kind === "plan" && <Resources resources={latest.report.resources} />}
      {latest.kind === "diagnosis" && <Cluster diagnosis={latest.diagnosis} />}
    </>
  );
}

function Views() {
  const view = (isPlan: boolean, label: string) => (
    <button
      type="button"
      aria-pressed={wantsPlan.value === isPlan}
      onClick={() => {
        wantsPlan.value = isPlan;
        recheck();
      }}
    >
      {label}
    </button>
  );
  return (
    <div class="views">
      <span class="hint">This text has objects from a cluster.</span>
      {view(false, "Doctor")}
      {view(true, "Plan")}
    </div>
  );
}
