import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { busy, diff, outcome } from "../checking/checker.js";
import type { Hunk } from "../checking/worker.js";
import { count, facts } from "../words.js";
import { place } from "./place.js";
import { useScrollMemory } from "./scrolling.js";

const CONTEXT_LINES = 2;
/** The hostnames of a large slice are one line of up to 128 KiB. */
const MAX_LINE_LENGTH = 320;
const TAGS = { added: "ins", removed: "del", kept: "div" } as const;

/** The last diff that arrived. It stays, under its own title, until the next one does. */
const latest = signal<{ title: string; hunks: Hunk[] } | undefined>(undefined);

/** What the policies change in the object or the pod with this ID. */
export function Change({ id, title }: { id: number; title: string }) {
  const plan = busy.value ? undefined : outcome.value;
  useEffect(() => {
    // While the text is ahead of the picture, the ID may stand for another pod.
    let isWanted = plan !== undefined;
    if (isWanted) {
      void diff(id).then((hunks) => {
        if (isWanted && hunks) latest.value = { title, hunks };
      });
    }
    return () => {
      isWanted = false;
    };
  }, [id, title, plan]);
  useScrollMemory();
  if (!latest.value) return null;

  const { hunks } = latest.value;
  const total = (kind: Hunk["kind"]) =>
    hunks.reduce((sum, hunk) => sum + (hunk.kind === kind ? hunk.lines.length : 0), 0);
  const [added, removed] = [total("added"), total("removed")];
  const keys = place.value.keys(
    "hunks",
    hunks.map(({ kind, lines }) => `${kind} ${lines[0]}`),
  );
  return (
    <section
      id="change"
      aria-label="What the policies change"
      aria-busy={latest.value.title !== title}
    >
      <div class="heading">
        <div>
          <h3>{latest.value.title}</h3>{" "}
          <span>
            {added + removed === 0
              ? "no policy changes it"
              : facts(`${count(added, "line")} added`, removed > 0 && `${removed} removed`)}
          </span>
        </div>
        <button type="button" class="link" onClick={({ currentTarget }) => close(currentTarget)}>
          Close
        </button>
      </div>
      <div class="diff" tabIndex={-1}>
        {hunks.map((hunk, index) => (
          <Rows
            key={keys[index]}
            name={keys[index] as string}
            hunk={hunk}
            head={index === 0 ? 0 : CONTEXT_LINES}
            tail={index === hunks.length - 1 ? 0 : CONTEXT_LINES}
          />
        ))}
      </div>
    </section>
  );
}

/** The focus returns to what opened the diff: a host, or the button in the object's heading. */
function close(button: HTMLElement): void {
  const find = (selector: string) =>
    button.closest(".resource")?.querySelector<HTMLElement>(selector);
  (find(".host[aria-selected=true]") ?? find(":scope > .heading button"))?.focus();
  place.value.choice.value = null;
}

/** Unchanged lines are folded, but for `head` at the start and `tail` at the end. */
function Rows({
  name,
  hunk,
  head,
  tail,
}: {
  name: string;
  hunk: Hunk;
  head: number;
  tail: number;
}) {
  const { kind, lines } = hunk;
  const rows = lines.map((line, index) => (
    <Row key={index} name={`${name}/${index}`} kind={kind} line={line} />
  ));
  const folded = lines.length - head - tail;
  if (kind !== "kept" || folded <= 1 || place.value.isUnfolded(name)) return <>{rows}</>;
  return (
    <>
      {rows.slice(0, head)}
      <button type="button" class="fold" onClick={(event) => unfold(name, event.currentTarget)}>
        Show {count(folded, "unchanged line")}
      </button>
      {rows.slice(head + folded)}
    </>
  );
}

function Row({ name, kind, line }: { name: string; kind: Hunk["kind"]; line: string }) {
  const Tag = TAGS[kind];
  const isCut = line.length > MAX_LINE_LENGTH && !place.value.isUnfolded(name);
  // A wrapped line hangs below its own start.
  const indent = `${Math.min(line.search(/\S|$/), 16) + 2}ch`;
  return (
    <Tag class="line" style={{ "--indent": indent }}>
      {isCut ? `${line.slice(0, MAX_LINE_LENGTH)}… ` : line}
      {isCut && (
        <button type="button" class="link" onClick={(event) => unfold(name, event.currentTarget)}>
          Show all {count(line.length, "character")}
        </button>
      )}
    </Tag>
  );
}

function unfold(name: string, button: HTMLElement): void {
  button.closest<HTMLElement>(".diff")?.focus({ preventScroll: true });
  place.value.setUnfolded(name, true);
}
