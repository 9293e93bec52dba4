import type { Host, Slice } from "slicegate";
import { count, facts } from "../words.js";
import { holdStill } from "./scrolling.js";

const MAX_DRAWN_CHIPS = 8;

/** Large tiles show only the worker ID, and huge ones nothing, so that a whole slice fits in view. */
function sizeOf({ hosts }: Slice) {
  if (hosts.length <= 16) return hosts.length <= 4 ? "small" : "medium";
  return hosts.length <= 256 ? "large" : "huge";
}

interface Props {
  slice: Slice;
  chosen: number | undefined;
  choose: (host: number) => void;
}

export function SliceFigure({ slice, chosen, choose }: Props) {
  const { name, hosts, accelerator, topology, chips, megascaleId } = slice;
  const size = sizeOf(slice);
  const tabStop = chosen !== undefined && chosen < hosts.length ? chosen : 0;
  const indexOf = (grid: HTMLElement, { target }: Event) =>
    [...grid.children].findIndex((tile) => tile.contains(target as Node));
  const pick = (grid: HTMLElement, index: number) => {
    const tile = grid.children[index] as HTMLElement | undefined;
    if (!tile) return;
    tile.focus();
    holdStill(tile);
    choose(index);
  };
  return (
    <figure class={`slice ${size}`}>
      <figcaption>
        <strong>{name}</strong> <code>{[accelerator, topology].filter(Boolean).join(" ")}</code>
        <span>
          {facts(
            count(hosts.length, "host"),
            count(chips, "chip"),
            megascaleId !== null && `slice ID ${megascaleId}`,
          )}
        </span>
      </figcaption>
      <div
        class="hosts"
        role="listbox"
        aria-label={`Hosts of ${name}`}
        onClick={(event) => pick(event.currentTarget, indexOf(event.currentTarget, event))}
        onKeyDown={(event) => {
          const grid = event.currentTarget;
          const index = indexAfter(event.key, indexOf(grid, event), grid);
          if (index === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
          event.preventDefault();
          pick(grid, index);
        }}
      >
        {hosts.map((host, index) => (
          <div
            key={index}
            class="host"
            role="option"
            title={[workersOf(host).join(" "), count(host.chips, "chip"), host.hostname]
              .filter(Boolean)
              .join(", ")}
            tabIndex={index === tabStop ? 0 : -1}
            aria-selected={index === chosen}
          >
            {size === "large" && (host.workerIds[0] ?? "?")}
            {(size === "small" || size === "medium") && <Details host={host} />}
          </div>
        ))}
      </div>
    </figure>
  );
}

function Details({ host }: { host: Host }) {
  const [noun, ids] = workersOf(host);
  return (
    <>
      <span class="chips" role="img" aria-label={count(host.chips, "chip")}>
        {Array.from({ length: Math.min(host.chips, MAX_DRAWN_CHIPS) }, (_, chip) => (
          <i key={chip} />
        ))}
      </span>
      <span class="names">
        <span>
          {noun} <b>{ids}</b>
        </span>
        <code class="keep-end">
          <bdi>{host.hostname?.split(".")[0] ?? "single host"}</bdi>
        </code>
      </span>
    </>
  );
}

function workersOf({ workerIds }: Host): [string, string] {
  return [workerIds.length > 1 ? "workers" : "worker", workerIds.join(", ") || "?"];
}

function indexAfter(key: string, index: number, grid: HTMLElement): number | undefined {
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const targets: Record<string, number> = {
    ArrowLeft: index - 1,
    ArrowRight: index + 1,
    ArrowUp: index - columns,
    ArrowDown: index + columns,
    Home: 0,
    End: grid.children.length - 1,
    Enter: index,
    " ": index,
  };
  return targets[key];
}
