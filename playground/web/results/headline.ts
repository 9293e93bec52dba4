import type { Report } from "slicegate";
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
  }
}

function ofPlan({ findings, resources }: Report): Headline {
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
    return { state: "denied", title: "Cannot be planned", detail: errors[0].problem };
  }
  if (resources.length === 0) {
    const detail = "Paste a manifest, or pick an example.";
    return { state: "idle", title: "Nothing to check", detail };
  }
  if (unchecked === resources.length) {
    const detail = `No policy has a rule for ${unchecked === 1 ? "this object" : "these objects"}.`;
    return { state: "warned", title: "Not checked", detail };
  }
  const slices = resources.flatMap((resource) => resource.slices);
  const hosts = slices.reduce((sum, slice) => sum + slice.hosts.length, 0);
  const chips = slices.reduce((sum, slice) => sum + slice.chips, 0);
  const figures =
    slices.length > 0
      ? [count(slices.length, "slice"), count(hosts, "host"), count(chips, "chip")]
      : [count(resources.length, "object"), "no slices"];
  return {
    state: warnings > 0 ? "warned" : notChecked ? "idle" : "admitted",
    title: notChecked
      ? `${number(resources.length - unchecked)} admitted, ${notChecked}`
      : "Admitted",
    detail: facts(...figures, warnings > 0 && count(warnings, "warning")),
  };
}
