import type { Fault } from "slicegate";
import { Explanation } from "../results/explanation.js";
import { Paged } from "../results/paged.js";
import { place } from "../results/place.js";
import { facts } from "../words.js";
import { nameOf } from "./names.js";

const PAGE_SIZE = 20;
const MAX_NAMED_PODS = 8;

/** Doctor's findings, in the order in which to mend them. */
export function Faults({ faults }: { faults: Fault[] }) {
  const keys = place.value.keys(
    "faults",
    faults.map((fault) => `${fault.code} ${nameOf(fault)}`),
  );
  if (faults.length === 0) return null;
  return (
    <ul class="findings" aria-label="Doctor's findings">
      <Paged list="faults" items={faults} size={PAGE_SIZE} tag="li">
        {(fault, index) => <Item key={keys[index]} name={keys[index] as string} fault={fault} />}
      </Paged>
    </ul>
  );
}

function Item({ name, fault }: { name: string; fault: Fault }) {
  const { code, pods, message, fix, command, ends } = fault;
  const more = pods.length - MAX_NAMED_PODS;
  return (
    <li class="finding error">
      <div class="finding-head">
        <strong>error</strong>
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
