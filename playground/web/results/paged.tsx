import type { ComponentChild } from "preact";
import { number } from "../words.js";
import { place } from "./place.js";

interface Props<Item> {
  /** Under which the number of pages is remembered. */
  list: string;
  items: Item[];
  size: number;
  /** The index of an item that must be among those shown. */
  including?: number;
  tag?: "li" | "div";
  children: (item: Item, index: number) => ComponentChild;
}

/** One page of items, and another each time that the user asks. */
export function Paged<Item>(props: Props<Item>) {
  const { list, items, size, including = 0, tag: Tag = "div", children } = props;
  const { pages } = place.value;
  const amount = Math.max(pages.value[list] ?? 1, Math.ceil((including + 1) / size));
  const left = items.length - amount * size;
  const showNext = (more: HTMLElement | null) => {
    const last = more?.previousElementSibling;
    pages.value = { ...pages.value, [list]: amount + 1 };
    requestAnimationFrame(() =>
      last?.nextElementSibling?.querySelector<HTMLElement>("button, [tabindex='0']")?.focus(),
    );
  };
  return (
    <>
      {items.slice(0, amount * size).map(children)}
      {left > 0 && (
        <Tag class="more">
          <button type="button" onClick={(event) => showNext(event.currentTarget.parentElement)}>
            Show more ({number(left)} left)
          </button>
        </Tag>
      )}
    </>
  );
}
