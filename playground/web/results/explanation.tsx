import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ask } from "../checking/checker.js";
import { messageOf } from "../words.js";
import { place } from "./place.js";

interface Props {
  /** The finding's key, under which it stays unfolded. */
  name: string;
  code: string | null;
  /** Other buttons for the same row. */
  children?: ComponentChildren;
}

/** A button that unfolds what `slicegate explain` says about a code. */
export function Explanation({ name, code, children }: Props) {
  const key = `${name}/${code}`;
  const isOpen = place.value.isUnfolded(key);
  if (code === null) return null;
  return (
    <>
      <div class="finding-actions">
        {children}
        <button
          type="button"
          class="link"
          aria-expanded={isOpen}
          onClick={() => place.value.setUnfolded(key, !isOpen)}
        >
          Explain
        </button>
      </div>
      {isOpen && <Page code={code} />}
    </>
  );
}

function Page({ code }: { code: string }) {
  const [markdown, setMarkdown] = useState<string>();
  useEffect(() => void ask("explain", code).catch(messageOf).then(setMarkdown), [code]);
  if (markdown === undefined) return null;
  // The pages have only paragraphs, code spans and fenced blocks. Each split alternates.
  const blocks = markdown.split(/^```.*\n?/m).map((block, index) => {
    if (index % 2 === 1) return <pre key={index}>{block.trimEnd()}</pre>;
    const paragraphs = block.split(/\n\s*\n|\n(?=Right:)/).filter((text) => text.trim());
    return paragraphs.map((text, index) => (
      <p key={index}>
        {text.split("`").map((span, at) => (at % 2 === 1 ? <code key={at}>{span}</code> : span))}
      </p>
    ));
  });
  return <div class="explanation">{blocks}</div>;
}
