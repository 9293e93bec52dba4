import { useLayoutEffect, useRef } from "preact/hooks";
import { ClusterBar } from "./clusterbar.js";
import { acceptDrops } from "./files.js";
import { Notices } from "./notices.js";
import { Toolbar } from "./toolbar.js";
import { editor, goBack, notice } from "./workspace.js";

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
      <ClusterBar />
      <Notices />
      <div id="editor" ref={parent} />
      <p class="keys">
        <kbd>F8</kbd> goes to the next finding. <kbd>Esc</kbd> then <kbd>Tab</kbd> leaves the
        editor.
      </p>
    </section>
  );
}

/**
 * Undo and redo work wherever the focus is. Undo takes back the last thing done: a deletion, an
 * edit, or with no edit to undo, the opening of the text.
 */
function undoAnywhere(event: KeyboardEvent): void {
  const { ctrlKey, metaKey, shiftKey, altKey, target } = event;
  const key = event.key?.toLowerCase();
  const isRedo = (key === "z" && shiftKey) || (key === "y" && ctrlKey && !shiftKey);
  const isOurs = (key === "z" || isRedo) && (ctrlKey || metaKey) && !altKey;
  if (!isOurs || target instanceof HTMLInputElement) return;
  event.preventDefault();
  event.stopPropagation();
  if (isRedo) editor.redo();
  else if (notice.value?.isOfDeletion) notice.value.undo?.();
  else if (editor.canUndo) editor.undo();
  else goBack();
}
