import type { Pool, PoolNode } from "slicegate";
import { Paged } from "../results/paged.js";
import { place } from "../results/place.js";
import { type Size, sizeFor, type Tile, Tiles } from "../results/tiles.js";
import { count, facts } from "../words.js";
import { nameOf } from "./names.js";

const NODES_PER_PAGE = 2400;
const POOLS_PER_PAGE = 32;
/** Hues that stay apart from each other and from the red of a fault. */
const HUES = [175, 255, 80, 310, 140, 215];

/** Each holder's number. It is the same in every pool, which shows a slice that spans several. */
type Numbers = Map<string, number>;

export function Pools({ pools, idle }: { pools: Pool[]; idle: string[] }) {
  const holders = pools.flatMap(({ nodes }) => nodes.flatMap((node) => node.holders.map(nameOf)));
  const numbers: Numbers = new Map([...new Set(holders)].map((name, index) => [name, index + 1]));
  const keys = place.value.keys(
    "pools",
    pools.map(({ name }) => name),
  );
  const largest = pools.reduce((most, { nodes }) => Math.max(most, nodes.length), 1);
  const size = Math.min(POOLS_PER_PAGE, Math.ceil(NODES_PER_PAGE / largest));
  return (
    <section>
      <div class="heading">
        <h2>Node pools</h2>
        <span>and who holds each node</span>
      </div>
      <div class="slices">
        <Paged list="pools" items={pools} size={size}>
          {(pool, index) => (
            <Figure
              key={keys[index]}
              name={keys[index] as string}
              pool={pool}
              numbers={numbers}
              isIdle={idle.includes(pool.name)}
            />
          )}
        </Paged>
      </div>
    </section>
  );
}

function Figure({
  name: key,
  pool,
  numbers,
  isIdle,
}: {
  name: string;
  pool: Pool;
  numbers: Numbers;
  isIdle: boolean;
}) {
  const { name, accelerator, topology, nodes } = pool;
  const size = sizeFor(nodes.length);
  const { choice } = place.value;
  const keys = place.value.keys(
    key,
    nodes.map((node) => node.name),
  );
  const chosen = keys.indexOf(choice.value?.key ?? "");
  const node = nodes[chosen];
  const title = name || "Nodes without a pool";
  const held = Map.groupBy(
    nodes.flatMap(({ holders }) => [...new Set(holders.map(nameOf))]),
    (holder) => holder,
  );
  const taken = nodes.filter(({ holders }) => holders.length > 0).length;
  const unusable = nodes.filter((node) => troublesOf(node).length > 0).length;
  return (
    <figure class={`slice pool ${size}`}>
      <figcaption>
        <strong>{title}</strong>{" "}
        <code>{name && [accelerator, topology].filter(Boolean).join(" ")}</code>
        <span>
          {facts(
            count(nodes.length, "node"),
            isIdle ? "idle" : `${taken} held`,
            unusable > 0 && `${unusable} unusable`,
          )}
        </span>
      </figcaption>
      <Tiles
        label={name ? `Nodes of ${name}` : title}
        tiles={nodes.map((node) => tileOf(node, size, numbers))}
        chosen={node && chosen}
        choose={(host) => {
          choice.value = { key: keys[host] as string };
        }}
      />
      <ul class="legend">
        {[...held].map(([holder, { length }]) => (
          <li key={holder}>
            <Badge number={numbers.get(holder)} />
            <span>
              {holder}: {count(length, "node")}
            </span>
          </li>
        ))}
      </ul>
      <p class="hint chosen" aria-live="polite">
        {node && describe(node)}
      </p>
    </figure>
  );
}

const colorOf = (number: number) => ({ "--hue": HUES[(number - 1) % HUES.length] });

function Badge({ number }: { number: number | undefined }) {
  return (
    <b class={number ? "badge held" : "badge"} style={number ? colorOf(number) : undefined}>
      {number}
    </b>
  );
}

function troublesOf({ ready, cordoned, chips }: PoolNode): string[] {
  const all = [!ready && "not ready", cordoned && "cordoned", chips === 0 && "no chips"];
  return all.filter((trouble) => trouble !== false);
}

function describe(node: PoolNode): string {
  const pods = node.holders.map(({ namespace, pod }) => `pod ${namespace}/${pod}`);
  return facts(
    node.name,
    node.chips > 0 && count(node.chips, "chip"),
    ...troublesOf(node),
    ...pods,
  );
}

function tileOf(node: PoolNode, size: Size, numbers: Numbers): Tile {
  const held = [...new Set(node.holders.map((holder) => numbers.get(nameOf(holder))))];
  const [first] = held;
  const troubles = troublesOf(node);
  const tile = {
    title: describe(node),
    class: first ? `held${troubles[0] ? " down" : ""}` : troubles[0] ? "down" : "free",
    style: first ? colorOf(first) : undefined,
  };
  if (size === "huge") return { ...tile, content: null };
  if (size === "large") return { ...tile, content: held.join("+") };
  const [holder] = node.holders;
  const use = held.length > 1 ? "shared" : (holder?.slice ?? holder?.pod);
  const content = (
    <>
      <span class="badges">
        {(first ? held : [undefined]).map((number) => (
          <Badge key={number} number={number} />
        ))}
      </span>
      <span class="names">
        {(use || !troubles[0]) && (
          <span class="keep-end">
            <bdi>{use ?? "free"}</bdi>
          </span>
        )}
        {troubles[0] && <span class="troubles">{troubles.join(", ")}</span>}
        <code class="keep-end">
          <bdi>{node.name}</bdi>
        </code>
      </span>
    </>
  );
  return { ...tile, content };
}
