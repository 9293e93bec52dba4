import { useLayoutEffect, useRef } from "preact/hooks";
import { unstored } from "./drafts.js";
import { acceptDrops } from "./files.js";
import { isDraft } from "./texts.js";
import { Toolbar } from "./toolbar.js";
import { editor, goBack, notice, previous, shown } from "./workspace.js";

export function Source() {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    parent.current?.append(editor.dom);
    acceptDrops();
    addEventListener("keydown", undoAnywhere, { capture: true });
  }, []);
  return (
    <section class="source" aria-label="Manifest">
      <Toolbar />
      <Notices />
      <div id="editor" ref={parent} />
      <p class="keys">
        <kbd>F8</kbd> goes to the next finding. <kbd>Esc</kbd> then <kbd>Tab</kbd> leaves the
        editor.
      </p>
    </section>
  );
}

function Notices() {
  const { text, isError, link, undo } = notice.value ?? {};
  return (
    <>
      <div role="alert">
        {isError && <p class="notice error">{text}</p>}
        {unstored.value.includes(shown.value.id) && (
          <p class="notice warning">
            The browser's storage is full or off, so a reload would lose this text. Download it.
          </p>
        )}
      </div>
      <div aria-live="polite">
        {text && !isError && (
          <p class="notice">
            <span>{text}</span>
            {undo && (
              <button type="button" class="link" onClick={undo}>
                Undo
              </button>
            )}
            {link && (
              <input
                aria-label="Link"
                readOnly
                value={link}
                onFocus={({ currentTarget }) => currentTarget.select()}
              />
            )}
          </p>
        )}
        {isDraft(previous.value) && (
          <p class="notice">
            <span>Your draft is kept.</span>
            <button type="button" class="link" onClick={goBack}>
              Back to your text
            </button>
          </p>
        )}
      </div>
    </>
  );
}

/** Ctrl+Z works wherever the focus is. With no edit to undo, it undoes the opening of the text. */
function undoAnywhere(event: KeyboardEvent): void {
  const { key, ctrlKey, metaKey, shiftKey, altKey, target } = event;
  const isUndo = key.toLowerCase() === "z" && (ctrlKey || metaKey) && !shiftKey && !altKey;
  if (!isUndo || target instanceof HTMLInputElement) return;
  event.preventDefault();
  event.stopPropagation();
  if (editor.canUndo) editor.undo();
  else goBack();
}
