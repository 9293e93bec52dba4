import type { Finding, Mend, Resource } from "slicegate";
import { mended } from "../checking/checker.js";
import { attempt, editor, notice } from "../source/workspace.js";
import { count, facts } from "../words.js";
import { Explanation } from "./explanation.js";
import { Paged } from "./paged.js";
import { place } from "./place.js";
import { focusResults } from "./scrolling.js";
import { titleOf } from "./titles.js";

const SEVERITIES = ["error", "warning", "note"];
const PAGE_SIZE = 50;

interface Props {
  findings: Finding[];
  resources: Resource[];
  /** If not, their lines are those of the cluster's dump. */
  isOfEditor: boolean;
}

export function Findings({ findings, resources, isOfEditor }: Props) {
  const titles = new Map<number | null, string>(
    resources.length > 1 ? resources.map((each) => [each.id, titleOf(each)]) : [],
  );
  const rank = ({ severity }: Finding) => SEVERITIES.indexOf(severity);
  const sorted = findings.toSorted((a, b) => rank(a) - rank(b) || a.start.line - b.start.line);
  const keys = place.value.keys(
    "findings",
    sorted.map(({ code, path, resource }) => `${code} ${path} ${titles.get(resource)}`),
  );
  if (findings.length === 0) return null;
  return (
    <ul class="findings" aria-label="Findings">
      <Paged list="findings" items={sorted} size={PAGE_SIZE} tag="li">
        {(finding, index) => (
          <Item
            key={keys[index]}
            name={keys[index] as string}
            finding={finding}
            object={titles.get(finding.resource)}
            isOfEditor={isOfEditor}
          />
        )}
      </Paged>
    </ul>
  );
}

interface ItemProps {
  name: string;
  finding: Finding;
  /** Its object's title, where there are several. */
  object: string | undefined;
  isOfEditor: boolean;
}

function Item({ name, finding, object, isOfEditor }: ItemProps) {
  const { code, severity, problem, fix, mend, policy, pods, start } = finding;
  const canMend = mend !== null && mend.changes.length > 0;
  return (
    <li class={`finding ${severity}`}>
      <div class="finding-head">
        <strong>{severity}</strong>
        <span>{facts(object, code, policy, pods > 0 && count(pods, "planned object"))}</span>
        {isOfEditor ? (
          <button type="button" class="link" onClick={() => editor.reveal(finding)}>
            Line {start.line}
          </button>
        ) : (
          `Line ${start.line} of the dump`
        )}
      </div>
      <p>{problem}</p>
      {fix !== null && <p class="fix">{fix}</p>}
      {mend?.resize && <p class="resize">The button resizes the workload {mend.resize}.</p>}
      {mend?.note && <p class="hint">{mend.note}</p>}
      <Explanation name={name} code={code}>
        {canMend && (
          <button
            type="button"
            class={mend.resize ? undefined : "primary"}
            onClick={() => attempt(() => apply(finding, mend))}
          >
            {labelOf(mend)}
          </button>
        )}
      </Explanation>
    </li>
  );
}

const labelOf = ({ changes, resize }: Mend) =>
  `${resize ? "Resize: set" : "Set"} ${changes.join(", ")}`;

async function apply(finding: Finding, mend: Mend): Promise<void> {
  const text = await mended(finding);
  if (text === undefined) return;
  // The button is about to go.
  focusResults();
  editor.change(text);
  const done = `Set ${mend.changes.join(", ")}. ${mend.resize ? `The workload went ${mend.resize}.` : (mend.note ?? "")}`;
  const undo = () => {
    focusResults();
    editor.undo();
  };
  notice.value = { text: done, undo };
}
