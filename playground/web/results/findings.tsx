import type { Finding } from "slicegate";
import { editor } from "../source/workspace.js";
import { count, facts } from "../words.js";
import { Paged } from "./paged.js";
import { place } from "./place.js";

const SEVERITIES = ["error", "warning", "note"];
const PAGE_SIZE = 50;

export function Findings({ findings }: { findings: Finding[] }) {
  const rank = ({ severity }: Finding) => SEVERITIES.indexOf(severity);
  const sorted = findings.toSorted((a, b) => rank(a) - rank(b) || a.start.line - b.start.line);
  const keys = place.value.keys(
    "findings",
    sorted.map(({ problem }) => problem),
  );
  return (
    <ul id="findings" class="findings" aria-label="Findings" tabIndex={-1}>
      <Paged list="findings" items={sorted} size={PAGE_SIZE} tag="li">
        {(finding, index) => <Item key={keys[index]} finding={finding} />}
      </Paged>
    </ul>
  );
}

function Item({ finding }: { finding: Finding }) {
  const { severity, problem, fix, policy, pods, start } = finding;
  return (
    <li class={`finding ${severity}`}>
      <div class="finding-head">
        <strong>{severity}</strong>
        <span>{facts(policy, pods > 0 && count(pods, "pod"))}</span>
        <button type="button" class="link" onClick={() => editor.reveal(finding)}>
          Line {start.line}
        </button>
      </div>
      <p>{problem}</p>
      {fix !== null && <p class="fix">{fix}</p>}
    </li>
  );
}
