type Child = Node | string | null | false;

/** Strings become text nodes, so nothing from a manifest is ever read as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string>,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter((child) => child !== null && child !== false));
  return made;
}

export function button(className: string, onClick: () => void, ...children: Child[]) {
  const made = element("button", { type: "button", class: className }, ...children);
  made.addEventListener("click", onClick);
  return made;
}

export function byId<Found extends HTMLElement>(id: string): Found {
  return document.getElementById(id) as Found;
}

const numbers = new Intl.NumberFormat("en");

/** `1 host` or `2,304 hosts`. */
export function count(amount: number, noun: string): string {
  return `${numbers.format(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Appends one page of items now, and another each time that the user asks. */
export function appendInPages<Item>(
  parent: HTMLElement,
  items: Item[],
  pageSize: number,
  render: (item: Item) => HTMLElement,
): void {
  parent.append(...items.slice(0, pageSize).map(render));
  const rest = items.slice(pageSize);
  if (rest.length === 0) return;
  const showNext = () => {
    appendInPages(parent, rest, pageSize, render);
    more.nextElementSibling?.querySelector<HTMLElement>("button, [tabindex='0']")?.focus();
    more.remove();
  };
  const label = `Show more (${numbers.format(rest.length)} left)`;
  const more = element(parent.tagName === "UL" ? "li" : "div", {}, button("more", showNext, label));
  parent.append(more);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
