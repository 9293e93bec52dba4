import { button, count, element } from "./dom.js";
import type { Hunk } from "./worker.js";

const CONTEXT_LINES = 2;
/** The hostnames of a large slice are one line of up to 128 KiB. */
const MAX_LINE_LENGTH = 320;
const TAGS = { added: "ins", removed: "del", kept: "div" } as const;

export function showChange(parent: HTMLElement, title: string, hunks: Hunk[]): void {
  const total = (kind: Hunk["kind"]) =>
    hunks.reduce((sum, hunk) => sum + (hunk.kind === kind ? hunk.lines.length : 0), 0);
  const facts = [`${count(total("added"), "line")} added`];
  if (total("removed") > 0) facts.push(`${total("removed")} removed`);
  const diff = element("div", { class: "diff", tabindex: "-1" });
  for (const [index, hunk] of hunks.entries()) {
    const head = index === 0 ? 0 : CONTEXT_LINES;
    const tail = index === hunks.length - 1 ? 0 : CONTEXT_LINES;
    for (const row of rows(hunk, head, tail, diff)) diff.append(row);
  }
  parent.hidden = false;
  parent.replaceChildren(
    element(
      "div",
      { class: "heading" },
      element("h2", {}, title),
      element("span", {}, facts.join(" · ")),
    ),
    diff,
  );
}

/** Unchanged lines are folded, but for `head` at the start and `tail` at the end. */
function rows({ kind, lines }: Hunk, head: number, tail: number, diff: HTMLElement): HTMLElement[] {
  const draw = (some: string[]) => some.map((line) => row(kind, line, diff));
  if (kind !== "kept" || lines.length <= head + tail + 1) return draw(lines);
  const end = lines.length - tail;
  const folded = lines.slice(head, end);
  const unfold = () => {
    diff.focus({ preventScroll: true });
    for (const line of draw(folded)) fold.before(line);
    fold.remove();
  };
  const fold = button("fold", unfold, `Show ${count(folded.length, "unchanged line")}`);
  return [...draw(lines.slice(0, head)), fold, ...draw(lines.slice(end))];
}

function row(kind: Hunk["kind"], line: string, diff: HTMLElement): HTMLElement {
  const drawn = element(TAGS[kind], { class: "line" }, line.slice(0, MAX_LINE_LENGTH));
  // A wrapped line hangs below its own start.
  drawn.style.setProperty("--indent", `${Math.min(line.search(/\S|$/), 16) + 2}ch`);
  if (line.length > MAX_LINE_LENGTH) {
    const unfold = () => {
      diff.focus({ preventScroll: true });
      drawn.replaceChildren(line);
    };
    drawn.append("… ", button("link", unfold, `Show all ${count(line.length, "character")}`));
  }
  return drawn;
}
