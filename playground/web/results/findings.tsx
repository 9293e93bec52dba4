import type { Finding } from "slicegate";
import { mended } from "../checking/checker.js";
import { attempt, editor, notice } from "../source/workspace.js";
import { count, facts } from "../words.js";
import { Explanation } from "./explanation.js";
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
  if (findings.length === 0) return null;
  return (
    <ul class="findings" aria-label="Findings">
      <Paged list="findings" items={sorted} size={PAGE_SIZE} tag="li">
        {(finding, index) => (
          <Item key={keys[index]} name={keys[index] as string} finding={finding} />
        )}
      </Paged>
    </ul>
  );
}

function Item({ name, finding }: { name: string; finding: Finding }) {
  const { code, severity, problem, fix, mend, policy, pods, start } = finding;
  const canMend = mend !== null && mend.changes.length > 0;
  return (
    <li class={`finding ${severity}`}>
      <div class="finding-head">
        <strong>{severity}</strong>
        <span>{facts(code, policy, pods > 0 && count(pods, "planned object"))}</span>
        <button type="button" class="link" onClick={() => editor.reveal(finding)}>
          Line {start.line}
        </button>
      </div>
      <p>{problem}</p>
      {fix !== null && <p class="fix">{fix}</p>}
      {mend?.note && <p class="hint">{mend.note}</p>}
      <Explanation name={name} code={code}>
        {canMend && (
          <button type="button" class="primary" onClick={() => attempt(() => apply(finding))}>
            Set {mend.changes.join(", ")}
          </button>
        )}
      </Explanation>
    </li>
  );
}

async function apply(finding: Finding): Promise<void> {
  const text = await mended(finding);
  if (text === undefined) return;
  // The button is about to go.
  document.getElementById("results")?.focus({ preventScroll: true });
  editor.change(text);
  const done = `Set ${finding.mend?.changes.join(", ")}. ${finding.mend?.note ?? ""}`;
  notice.value = { text: done, undo: () => editor.undo() };
}
