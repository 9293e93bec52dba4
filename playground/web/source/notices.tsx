import { eraseShown, restore } from "./deleting.js";
import { drafts, unstored } from "./drafts.js";
import { isDraft } from "./texts.js";
import { focusPicker } from "./toolbar.js";
import { goBack, type Notice, notice, open, previous, shown, stored } from "./workspace.js";

export function Notices() {
  const latest = notice.value;
  return (
    <>
      <div role="alert">
        {latest?.isError && <p class="notice error">{latest.text}</p>}
        {isDraft(shown.value) && <StorageWarning />}
      </div>
      <div aria-live="polite">
        {latest && !latest.isError && <Done notice={latest} />}
        {drafts.value.some(({ id }) => id === previous.value?.id) && (
          <p class="notice">
            <span>Your draft is kept.</span>
            <Action label="Back to your text" run={goBack} />
          </p>
        )}
      </div>
    </>
  );
}

/** Where the editor and the browser's storage disagree. */
function StorageWarning() {
  const draft = stored.value;
  if (!draft || unstored.value.includes(draft.id)) {
    const cause = draft ? "The browser's storage is full or off" : "Another tab erased this draft";
    return <p class="notice warning">{cause}, so a reload would lose this text. Download it.</p>;
  }
  if (draft.content !== shown.value.content) {
    return (
      <p class="notice warning">
        <span>Another tab has changed this draft. An edit here makes a second one.</span>
        <Action label="Show the new text" run={() => open(draft)} />
      </p>
    );
  }
  if (!draft.isDeleted) return null;
  return (
    <p class="notice warning">
      <span>This draft is deleted.</span>
      <Action label="Restore" run={() => restore(draft)} />
      <Action label="Erase for good" run={eraseShown} />
    </p>
  );
}

function Done({ notice: { text, link, undo } }: { notice: Notice }) {
  return (
    <p class={undo ? "notice undoable" : "notice"}>
      <span>{text}</span>
      {undo && <Action label="Undo" run={undo} />}
      {link && (
        <input
          aria-label="Link"
          readOnly
          value={link}
          onFocus={({ currentTarget }) => currentTarget.select()}
        />
      )}
    </p>
  );
}

/** A button that goes away with its notice, so it hands the focus on. */
function Action({ label, run }: { label: string; run: () => void }) {
  const onClick = ({ detail }: MouseEvent) => {
    // The second click of a double one may be meant for the button that stood here before.
    if (detail > 1) return;
    focusPicker();
    run();
  };
  return (
    <button type="button" class="link" onClick={onClick}>
      {label}
    </button>
  );
}
