import { Fragment } from "preact";
import { useMemo } from "preact/hooks";
import type { Finding, Report, Resource } from "slicegate";
import { count, facts } from "../words.js";
import { Change } from "./change.js";
import { Paged } from "./paged.js";
import { type Choice, place } from "./place.js";
import { SliceFigure } from "./slice.js";
import { nameOf, resultOf, titleOf } from "./titles.js";

const HOSTS_PER_PAGE = 1200;
const ITEMS_PER_PAGE = 32;

/** A resource, with the lasting keys of itself and its slices. */
interface Keyed {
  resource: Resource;
  findings: Finding[];
  key: string;
  sliceKeys: string[];
}

export function Resources({ report }: { report: Report }) {
  const { resources } = report;
  const here = place.value;
  const all = useMemo(() => {
    const byResource = Map.groupBy(report.findings, ({ resource }) => resource);
    return here.keys("resources", resources.map(titleOf)).map((key, index): Keyed => {
      const resource = resources[index] as Resource;
      const names = resource.slices.map(({ name }) => name);
      const findings = byResource.get(resource.id) ?? [];
      return { resource, findings, key, sliceKeys: here.keys(key, names) };
    });
  }, [report, here]);
  const choice = here.choice.value === undefined ? firstChoice(all) : here.choice.value;
  const chosen = all.findIndex(({ key }) => `${choice?.key}/`.startsWith(`${key}/`));
  return (
    <div id="resources">
      <Paged list="resources" items={all} size={ITEMS_PER_PAGE} including={chosen}>
        {(keyed) => <Section key={keyed.key} keyed={keyed} choice={choice} />}
      </Paged>
      {!choice && resources.some(({ slices }) => slices.length > 0) && (
        <p class="hint">Choose a host to see its pod.</p>
      )}
    </div>
  );
}

/** Among several workloads, a diff that nobody asked for would push the others out of sight. */
function firstChoice(all: Keyed[]): Choice | null {
  const [only, other] = all.filter(
    ({ resource }) => resource.changed || resource.slices.length > 0,
  );
  if (!only || other) return null;
  return only.sliceKeys[0] ? { key: only.sliceKeys[0], host: 0 } : { key: only.key };
}

function Section({ keyed, choice }: { keyed: Keyed; choice: Choice | null }) {
  const { resource, findings, key, sliceKeys } = keyed;
  const { kind, slices, changed, otherPods, deniedPods } = resource;
  const result = resultOf(resource, findings);
  const choose = (next: Choice) => {
    place.value.choice.value = next;
  };
  const largest = slices.reduce((most, slice) => Math.max(most, slice.hosts.length), 1);
  const pageSize = Math.min(ITEMS_PER_PAGE, Math.ceil(HOSTS_PER_PAGE / largest));
  const chosen = choice ? sliceKeys.indexOf(choice.key) : -1;
  const slice = slices[chosen];
  const pod = slice?.hosts[choice?.host ?? -1]?.pod;
  const title = `Host ${choice?.host} of slice ${slice?.name} in ${titleOf(resource)}`;
  const change = pod !== undefined && <Change id={pod} title={title} />;
  // The diff opens below its slice, but one that nobody asked for follows all the slices.
  const isAsked = place.value.choice.value !== undefined;
  return (
    <section class="resource">
      <div class="heading">
        <h2>
          <span>{kind}</span> {nameOf(resource)}
        </h2>
        <span>
          {facts(
            result,
            result === "admitted" && !changed && slices.length === 0 && "unchanged",
            otherPods > 0 && `${count(otherPods, "pod")} in no slice`,
            deniedPods > 0 && `${count(deniedPods, "pod")} denied`,
          )}
        </span>
        {changed && (
          <button type="button" class="link" onClick={() => choose({ key })}>
            Show changes
          </button>
        )}
      </div>
      {changed && choice?.key === key && <Change id={resource.id} title={titleOf(resource)} />}
      <div class="slices">
        <Paged list={key} items={slices} size={pageSize} including={chosen}>
          {(slice, index) => {
            const sliceKey = sliceKeys[index] as string;
            const host = index === chosen ? choice?.host : undefined;
            return (
              <Fragment key={sliceKey}>
                <SliceFigure
                  slice={slice}
                  chosen={host}
                  choose={(host) => choose({ key: sliceKey, host })}
                />
                {index === chosen && isAsked && change}
              </Fragment>
            );
          }}
        </Paged>
        {!isAsked && change}
      </div>
    </section>
  );
}
