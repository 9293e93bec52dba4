import type { Host, Resource, Slice } from "slicegate";
import { appendInPages, button, count, element } from "./dom.js";

/** Something whose diff can be shown. */
export interface Choice {
  id: number;
  title: string;
}

/** Larger slices get small tiles that show only the worker ID. */
const MAX_DETAILED_HOSTS = 16;
const MAX_DRAWN_CHIPS = 8;
const HOSTS_PER_PAGE = 2400;
const ITEMS_PER_PAGE = 32;

export function showResources(
  parent: HTMLElement,
  resources: Resource[],
  choose: (choice: Choice) => void,
): void {
  parent.replaceChildren();
  appendInPages(parent, resources, ITEMS_PER_PAGE, (resource) => {
    const { kind, name, slices, changed, otherPods, deniedPods } = resource;
    const facts = [
      !resource.allowed && "denied",
      !resource.checked && "no policy has a rule for it",
      resource.checked && resource.allowed && !changed && slices.length === 0 && "unchanged",
      otherPods > 0 && `${count(otherPods, "worker pod")} in no slice`,
      deniedPods > 0 && `${count(deniedPods, "worker pod")} denied`,
    ];
    const changes = button("link", () => choose(resourceChoice(resource)), "Show changes");
    changes.dataset.id = String(resource.id);
    const figures = element("div", { class: "slices" });
    const largest = slices.reduce((most, slice) => Math.max(most, slice.hosts.length), 1);
    const pageSize = Math.min(ITEMS_PER_PAGE, Math.ceil(HOSTS_PER_PAGE / largest / 2));
    appendInPages(figures, slices, pageSize, (slice) => sliceFigure(slice, choose));
    return element(
      "section",
      { class: "resource" },
      element(
        "div",
        { class: "heading" },
        element("h2", {}, element("span", {}, kind), " ", name),
        element("span", {}, facts.filter(Boolean).join(" · ")),
        changed && changes,
      ),
      figures,
    );
  });
}

/** Everything that can be chosen, in the page's order. */
export function* choices(resources: Resource[]): Generator<Choice> {
  for (const resource of resources) {
    for (const slice of resource.slices) {
      for (const [index, host] of slice.hosts.entries()) yield hostChoice(slice, host, index);
    }
    if (resource.changed) yield resourceChoice(resource);
  }
}

export function markChosen(parent: HTMLElement, id: number): void {
  for (const old of parent.querySelectorAll(".host[aria-selected=true]")) {
    old.setAttribute("aria-selected", "false");
  }
  const tile = parent.querySelector(`.host[data-id="${id}"]`);
  if (!tile) return;
  tile.setAttribute("aria-selected", "true");
  tile.parentElement?.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  tile.setAttribute("tabindex", "0");
}

function resourceChoice({ id, kind, name }: Resource): Choice {
  return { id, title: `${kind} ${name}` };
}

function hostChoice(slice: Slice, host: Host, index: number): Choice {
  return { id: host.pod, title: `Host ${index} of slice ${slice.name}` };
}

function sliceFigure(slice: Slice, choose: (choice: Choice) => void): HTMLElement {
  const { name, hosts, accelerator, topology, chips, megascaleId } = slice;
  const detailed = hosts.length <= MAX_DETAILED_HOSTS;
  const tiles = hosts.map((host, index) => hostTile(host, index, detailed));
  const grid = element("div", {
    class: "hosts",
    role: "listbox",
    "aria-label": `Hosts of ${name}`,
  });
  grid.append(...tiles);

  const pick = (index: number) => {
    const host = hosts[index];
    if (!host) return;
    choose(hostChoice(slice, host, index));
    tiles[index]?.focus();
  };
  const indexOf = (event: Event) => tiles.findIndex((tile) => tile.contains(event.target as Node));
  grid.addEventListener("click", (event) => pick(indexOf(event)));
  grid.addEventListener("keydown", (event) => {
    const index = indexAfter(event.key, indexOf(event), grid);
    if (index === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    pick(index);
  });

  const hardware = [accelerator, topology].filter(Boolean).join(" ");
  const facts = [count(hosts.length, "host"), count(chips, "chip")];
  if (megascaleId !== null) facts.push(`slice ID ${megascaleId}`);
  const size = hosts.length <= 4 ? "small" : detailed ? "medium" : "large";
  return element(
    "figure",
    { class: `slice ${size}` },
    element(
      "figcaption",
      {},
      element("strong", {}, name),
      element("code", {}, hardware),
      element("span", {}, facts.join(" · ")),
    ),
    grid,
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

function hostTile(host: Host, index: number, detailed: boolean): HTMLElement {
  const ids = host.workerIds.join(", ") || "?";
  const workers = host.workerIds.length > 1 ? "workers" : "worker";
  const facts = [`${workers} ${ids}`, count(host.chips, "chip"), host.hostname];
  const tile = element("div", {
    class: "host",
    role: "option",
    title: facts.filter(Boolean).join(", "),
    tabindex: index === 0 ? "0" : "-1",
    "aria-selected": "false",
    "data-id": String(host.pod),
  });
  if (!detailed) {
    tile.append(host.workerIds[0] ?? "?");
    return tile;
  }
  const chips = Array.from({ length: Math.min(host.chips, MAX_DRAWN_CHIPS) }, () =>
    element("i", {}),
  );
  tile.append(
    element(
      "span",
      { class: "chips", role: "img", "aria-label": count(host.chips, "chip") },
      ...chips,
    ),
    element(
      "span",
      { class: "names" },
      element("span", {}, `${workers} `, element("b", {}, ids)),
      element("code", {}, host.hostname?.split(".")[0] ?? "single host"),
    ),
  );
  return tile;
}
