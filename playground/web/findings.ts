import type { Finding, Report } from "slicegate";
import { appendInPages, button, count, element } from "./dom.js";

const SEVERITIES = ["error", "warning", "note"];
const PAGE_SIZE = 50;

export interface Verdict {
  state: "idle" | "admitted" | "warned" | "denied";
  title: string;
  detail: string;
}

export function verdictOf({ findings, resources }: Report): Verdict {
  const amount = (severity: string) => findings.filter((each) => each.severity === severity).length;
  const [errors, warnings] = [amount("error"), amount("warning")];
  if (errors > 0) {
    const denied = resources.some(({ allowed, deniedPods }) => !allowed || deniedPods > 0);
    const detail = `${count(errors, "error")} to mend`;
    return { state: "denied", title: denied ? "Denied" : "Cannot be read", detail };
  }
  if (resources.length === 0) {
    return {
      state: "idle",
      title: "Nothing to check",
      detail: "Paste a manifest, or pick an example.",
    };
  }
  if (!resources.some(({ checked }) => checked)) {
    const detail = "No policy has a rule for this apiVersion and kind.";
    return { state: "warned", title: "Not checked", detail };
  }
  const slices = resources.flatMap((resource) => resource.slices);
  const hosts = slices.reduce((sum, slice) => sum + slice.hosts.length, 0);
  const chips = slices.reduce((sum, slice) => sum + slice.chips, 0);
  const figures =
    slices.length > 0
      ? [count(slices.length, "slice"), count(hosts, "host"), count(chips, "chip")]
      : [count(resources.length, "object"), "no slices"];
  if (warnings > 0) figures.push(count(warnings, "warning"));
  return {
    state: warnings > 0 ? "warned" : "admitted",
    title: "Admitted",
    detail: figures.join(" · "),
  };
}

export function showVerdict(parent: HTMLElement, { state, title, detail }: Verdict): void {
  parent.dataset.state = state;
  // A screen reader repeats every change, so an edit that changes nothing must stay silent.
  if (parent.textContent === `${title} ${detail}`) return;
  parent.replaceChildren(element("strong", {}, title), " ", element("span", {}, detail));
}

export function showFindings(
  list: HTMLElement,
  findings: Finding[],
  reveal: (finding: Finding) => void,
): void {
  const rank = ({ severity }: Finding) => SEVERITIES.indexOf(severity);
  const sorted = findings.toSorted((a, b) => rank(a) - rank(b) || a.start.line - b.start.line);
  list.replaceChildren();
  appendInPages(list, sorted, PAGE_SIZE, (finding) => {
    const { severity, problem, fix, policy, pods, start } = finding;
    const origin = [policy, pods > 0 && count(pods, "pod")].filter(Boolean).join(" · ");
    return element(
      "li",
      { class: `finding ${severity}` },
      element(
        "div",
        { class: "finding-head" },
        element("strong", {}, severity),
        element("span", {}, origin),
        button("link", () => reveal(finding), `Line ${start.line}`),
      ),
      element("p", {}, problem),
      fix !== null && element("p", { class: "fix" }, fix),
    );
  });
}
