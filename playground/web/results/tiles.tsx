import type { ComponentChild, JSX } from "preact";
import { holdStill } from "./scrolling.js";

export type Size = "small" | "medium" | "large" | "huge";

/** Large tiles show only a number, and huge ones nothing, so that all of them fit in view. */
export function sizeFor(tiles: number): Size {
  if (tiles <= 16) return tiles <= 4 ? "small" : "medium";
  return tiles <= 256 ? "large" : "huge";
}

export interface Tile {
  title: string;
  content: ComponentChild;
  class?: string;
  style?: JSX.IntrinsicElements["div"]["style"];
}

interface Props {
  label: string;
  tiles: Tile[];
  chosen: number | undefined;
  choose: (index: number) => void;
}

/** A grid of hosts. It is one stop for Tab, and the arrow keys move within it. */
export function Tiles({ label, tiles, chosen, choose }: Props) {
  const tabStop = chosen !== undefined && chosen < tiles.length ? chosen : 0;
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
    <div
      class="hosts"
      role="listbox"
      aria-label={label}
      onClick={(event) => pick(event.currentTarget, indexOf(event.currentTarget, event))}
      onKeyDown={(event) => {
        const grid = event.currentTarget;
        const index = indexAfter(event.key, indexOf(grid, event), grid);
        if (index === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        pick(grid, index);
      }}
    >
      {tiles.map((tile, index) => (
        <div
          key={index}
          class={`host ${tile.class ?? ""}`}
          style={tile.style}
          role="option"
          title={tile.title}
          tabIndex={index === tabStop ? 0 : -1}
          aria-selected={index === chosen}
        >
          {tile.content}
        </div>
      ))}
    </div>
  );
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
