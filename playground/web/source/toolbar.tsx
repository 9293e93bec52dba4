import { useRef, useState } from "preact/hooks";
import { deleteShown } from "./deleting.js";
import { deletedDrafts, drafts } from "./drafts.js";
import { download, openFiles } from "./files.js";
import { linkTo } from "./link.js";
import { NewForm } from "./new.js";
import { FileButton } from "./picking.js";
import { blank, examples, groupOf, isDraft, type Text } from "./texts.js";
import { attempt, editor, find, LINK_ID, notice, open, shown, stored } from "./workspace.js";

const times = new Intl.DateTimeFormat("en", {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "numeric",
  hourCycle: "h23",
});

export function Toolbar() {
  const opener = useRef<HTMLButtonElement>(null);
  const [isNew, setNew] = useState(false);
  const closeNew = () => {
    setNew(false);
    opener.current?.focus();
  };
  return (
    <>
      <div class="toolbar">
        <Picker />
        {isDraft(shown.value) && !stored.value?.isDeleted && (
          <button type="button" title="Move this draft to the deleted ones" onClick={onDelete}>
            Delete
          </button>
        )}
        <div class="actions">
          <button type="button" ref={opener} aria-expanded={isNew} onClick={() => setNew(!isNew)}>
            New
          </button>
          <FileButton id="file" label="Open" take={openFiles} />
          <button type="button" onClick={download}>
            Download
          </button>
          <button type="button" onClick={() => attempt(share)}>
            Share
          </button>
        </div>
      </div>
      {isNew && <NewForm close={closeNew} />}
    </>
  );
}

export function focusPicker(): void {
  document.getElementById("example")?.focus({ preventScroll: true });
}

function onDelete({ detail }: MouseEvent): void {
  // The second click of a double one would hit the next draft.
  if (detail > 1) return;
  deleteShown();
  if (!isDraft(shown.value)) focusPicker();
}

function labelOf({ id, name, editedAt, isDeleted }: Text): string {
  if (editedAt === undefined) return id === blank.id ? "An empty text" : name;
  return `${isDeleted ? "Deleted" : "Draft"}: ${name}, ${times.format(editedAt)}`;
}

function Picker() {
  const current = shown.value;
  // Another tab may have erased the draft that this one shows.
  const own = isDraft(current) && !stored.value ? [current, ...drafts.value] : drafts.value;
  const groups = Object.entries({
    "From a link": current.id === LINK_ID ? [current] : [],
    New: current.id === blank.id ? [current] : [],
    "Your drafts": own,
    Examples: [],
    ...Object.groupBy(examples, groupOf),
    "Deleted drafts": deletedDrafts.value,
  }).filter(([, texts]) => texts.length > 0);
  return (
    <select
      id="example"
      aria-label="Example or draft"
      // Else Back restores the last choice over another text.
      autocomplete="off"
      value={current.id}
      onChange={({ currentTarget }) => open(find(currentTarget.value) ?? current)}
    >
      {groups.map(([label, texts]) => (
        <optgroup key={label} label={label}>
          {texts.map((text) => (
            <option key={text.id} value={text.id} selected={text.id === current.id}>
              {labelOf(text)}
            </option>
          ))}
        </optgroup>
      ))}
    </select>
  );
}

async function share(): Promise<void> {
  const link = await linkTo(editor.text);
  const copy = async () => navigator.clipboard.writeText(link);
  const done = await copy().then(
    () => "Link copied.",
    () => "Copy this link.",
  );
  notice.value = { text: `${done} It holds the whole text, which no server sees.`, link };
}
