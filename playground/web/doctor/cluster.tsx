import type { Diagnosis, SliceState } from "slicegate";
import { Paged } from "../results/paged.js";
import { count, duration, facts, number } from "../words.js";
import { nameOf } from "./names.js";
import { Pools } from "./pools.js";

const PAGE_SIZE = 50;

/** The node pools and the slices of a dump. */
export function Cluster({
  diagnosis: { pools, idlePools, slices, notes },
}: {
  diagnosis: Diagnosis;
}) {
  return (
    <>
      {pools.length > 0 && <Pools pools={pools} idle={idlePools} />}
      {slices.length > 0 && <States slices={slices} />}
      <div>
        {notes.map((note) => (
          <p key={note} class="hint">
            {note}
          </p>
        ))}
      </div>
    </>
  );
}

function States({ slices }: { slices: SliceState[] }) {
  return (
    <section>
      <div class="heading">
        <h2>Slices</h2>
      </div>
      <ul class="states">
        <Paged list="states" items={slices} size={PAGE_SIZE} tag="li">
          {(
            {
              namespace,
              workload,
              name,
              topology,
              hosts,
              running,
              state,
              detail,
              seen,
              chips,
              stuckSeconds,
            },
            index,
          ) => (
            <li key={index} data-state={state}>
              <b>{state}</b>
              <p>{nameOf({ namespace, workload, slice: name })}</p>
              <p class="hint">
                {facts(
                  topology,
                  `${number(running)} of ${number(hosts)} running`,
                  chips > 0 && `holds ${count(chips, "chip")}`,
                  stuckSeconds !== null && `for ${duration(stuckSeconds)}`,
                  detail || seen,
                )}
              </p>
            </li>
          )}
        </Paged>
      </ul>
    </section>
  );
}
