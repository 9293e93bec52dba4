import type { Diagnosis, Report } from "slicegate";
import type { Outcome } from "../checking/checker.js";
import { count, facts, number } from "../words.js";

export interface Headline {
  state: "idle" | "admitted" | "warned" | "denied";
  title: string;
  detail: string;
}

export function headlineOf(outcome: Outcome): Headline {
  switch (outcome.kind) {
    case "loading":
      return { state: "idle", title: "Loading the policies…", detail: "" };
    case "failure":
      return { state: "denied", title: "Not checked", detail: outcome.cause };
    case "plan":
      return ofPlan(outcome.report);
    case "diagnosis":
      return ofDiagnosis(outcome.diagnosis);
  }
}

function ofDiagnosis({ findings, warnings, slices, summary, unreadable }: Diagnosis): Headline {
  if (unreadable.length > 0) {
    const detail = `${count(unreadable.length, "document")} of the dump could not be examined`;
    return { state: "denied", title: "Cannot be read", detail };
  }
  const allRun = slices.length > 0 && slices.every(({ state }) => state === "running");
  const state =
    findings.length > 0 ? "denied" : warnings.length > 0 ? "warned" : allRun ? "admitted" : "idle";
  return { state, title: "Doctor", detail: summary };
}

function ofPlan(report: Report): Headline {
  const { findings, resources, cluster } = report;
  const errors = findings.filter(({ severity }) => severity === "error");
  const warnings = findings.filter(({ severity }) => severity === "warning").length;
  const unchecked = resources.filter(({ checked }) => !checked).length;
  const notChecked = unchecked > 0 && `${number(unchecked)} not checked`;
  if (errors[0]) {
    const detail = facts(`${count(errors.length, "error")} to mend`, notChecked);
    if (resources.some(({ allowed, deniedPods }) => !allowed || deniedPods > 0)) {
      return { state: "denied", title: "Denied", detail };
    }
    if (errors.some(({ resource }) => resource === null)) {
      return { state: "denied", title: "Cannot be read", detail };
    }
    // Each object is admitted, but the plan has a limit, or pods that cannot work together.
    const isPlanned = resources.some(({ id, slices }) => id === errors[0]?.resource && slices[0]);
    const title = isPlanned ? "Would not start" : "Cannot be planned";
    return { state: "denied", title, detail: isPlanned ? detail : errors[0].problem };
  }
  if (cluster && !resources.some(({ checked }) => checked) && warnings === 0) {
    const detail = "Paste a workload, to see whether the cluster has room for it.";
    return { state: "idle", title: "Nothing to plan", detail };
  }
  if (resources.length === 0) {
    const detail = "Paste a manifest, or pick an example.";
    return { state: "idle", title: "Nothing to check", detail };
  }
  if (unchecked === resources.length) {
    const them = unchecked === 1 ? "this object" : "these objects";
    const detail = findings.some(({ code }) => code === "skipped")
      ? `The policies skipped ${them}. The notes say why.`
      : `No policy has a rule for ${them}.`;
    return { state: "warned", title: "Not checked", detail };
  }
  const slices = resources.flatMap((resource) => resource.slices);
  const hosts = slices.reduce((sum, slice) => sum + slice.hosts.length, 0);
  const chips = slices.reduce((sum, slice) => sum + slice.chips, 0);
  const figures =
    slices.length > 0
      ? [count(slices.length, "slice"), count(hosts, "host"), count(chips, "chip")]
      : [count(resources.length, "object"), "no slices"];
  const admitted = notChecked
    ? `${number(resources.length - unchecked)} admitted, ${notChecked}`
    : "Admitted";
  const fit = fitOf(report);
  return {
    state: warnings > 0 ? "warned" : notChecked || fit?.isKnown === false ? "idle" : "admitted",
    title: resources.some(({ fits }) => fits === false) ? `${admitted}, but no room` : admitted,
    detail: facts(fit?.text, ...figures, warnings > 0 && count(warnings, "warning")),
  };
}

/** What there is to say of the room in the cluster, beyond that there is none. */
function fitOf({ cluster, resources }: Report): { text: string; isKnown: boolean } | undefined {
  const placed = resources.filter(({ slices, fits }) => slices.length > 0 || fits !== null);
  if (!cluster || placed.length === 0 || placed.some(({ fits }) => fits === false))
    return undefined;
  if (placed.every(({ fits }) => fits)) return { text: "The cluster has room", isKnown: true };
  const cause = cluster.nodes === 0 ? ", as the cluster has no nodes" : "";
  return { text: `Fit was not checked${cause}`, isKnown: false };
}
