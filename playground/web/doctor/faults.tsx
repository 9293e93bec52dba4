import type { Fault } from "slicegate";
import { Explanation } from "../results/explanation.js";
import { Paged } from "../results/paged.js";
import { place } from "../results/place.js";
import { facts } from "../words.js";
import { nameOf } from "./names.js";

const PAGE_SIZE = 20;
const MAX_NAMED_PODS = 8;

type Severity = "error" | "warning";

/** Doctor's findings or its warnings, in the order in which to mend them. */
export function Faults({ faults, severity }: { faults: Fault[]; severity: Severity }) {
  const list = severity === "error" ? "findings" : "warnings";
  const keys = place.value.keys(
    `doctor ${list}`,
    faults.map((fault) => `${fault.code} ${nameOf(fault)}`),
  );
  if (faults.length === 0) return null;
  return (
    <ul class="findings" aria-label={`Doctor's ${list}`}>
      <Paged list={`doctor ${list}`} items={faults} size={PAGE_SIZE} tag="li">
        {(fault, index) => (
          <Item key={keys[index]} name={keys[index] as string} fault={fault} severity={severity} />
        )}
      </Paged>
    </ul>
  );
}

function Item({ name, fault, severity }: { name: string; fault: Fault; severity: Severity }) {
  const { code, pods, message, fix, command, ends } = fault;
  const more = pods.length - MAX_NAMED_PODS;
  return (
    <li class={`finding ${severity}`}>
      <div class="finding-head">
        <strong>{severity}</strong>
        <span>{facts(code, nameOf(fault))}</span>
      </div>
      <p>{message}</p>
      {pods.length > 0 && (
        <p class="hint">
          Pods: {pods.slice(0, MAX_NAMED_PODS).join(", ")}
          {more > 0 && ` and ${more} more`}
        </p>
      )}
      <p class="fix">{fix}</p>
      {command && <pre class="command">{command}</pre>}
      {ends && <p class="hint">This ends: {ends}</p>}
      <Explanation name={name} code={code} />
    </li>
  );
}
