import type { Host, Slice } from "slicegate";
import { count, facts } from "../words.js";
import { type Size, sizeFor, type Tile, Tiles } from "./tiles.js";

const MAX_DRAWN_CHIPS = 8;

interface Props {
  slice: Slice;
  chosen: number | undefined;
  choose: (host: number) => void;
}

export function SliceFigure({ slice, chosen, choose }: Props) {
  const { name, hosts, accelerator, topology, chips, megascaleId, expected } = slice;
  const size = sizeFor(hosts.length);
  const tiles = hosts.map((host) => tileOf(host, size));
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
        {expected && <span>Worker IDs expected from GKE</span>}
      </figcaption>
      <Tiles label={`Hosts of ${name}`} tiles={tiles} chosen={chosen} choose={choose} />
    </figure>
  );
}

function tileOf({ workerIds, chips, hostname }: Host, size: Size): Tile {
  const noun = workerIds.length > 1 ? "workers" : "worker";
  const ids = workerIds.join(", ") || "?";
  const title = [`${noun} ${ids}`, count(chips, "chip"), hostname].filter(Boolean).join(", ");
  if (size === "huge") return { title, content: null };
  if (size === "large") return { title, content: workerIds[0] ?? "?" };
  const content = (
    <>
      <span class="chips" role="img" aria-label={count(chips, "chip")}>
        {Array.from({ length: Math.min(chips, MAX_DRAWN_CHIPS) }, (_, chip) => (
          <i key={chip} />
        ))}
      </span>
      <span class="names">
        <span>
          {noun} <b>{ids}</b>
        </span>
        <code class="keep-end">
          <bdi>{hostname?.split(".")[0] ?? "no hostname"}</bdi>
        </code>
      </span>
    </>
  );
  return { title, content };
}
