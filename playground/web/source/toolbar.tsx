import { useRef, useState } from "preact/hooks";
import { drafts } from "./drafts.js";
import { download, openFiles } from "./files.js";
import { linkTo } from "./link.js";
import { NewForm } from "./new.js";
import { examples, groupOf, isDraft } from "./texts.js";
import { attempt, deleteShown, editor, find, LINK_ID, notice, open, shown } from "./workspace.js";

const times = new Intl.DateTimeFormat("en", {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "numeric",
  hourCycle: "h23",
});

export function Toolbar() {
  const files = useRef<HTMLInputElement>(null);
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
        {isDraft(shown.value) && (
          <button type="button" title="Delete this draft from the browser" onClick={deleteShown}>
            Delete
          </button>
        )}
        <div class="actions">
          <button type="button" ref={opener} aria-expanded={isNew} onClick={() => setNew(!isNew)}>
            New
          </button>
          <button type="button" onClick={() => files.current?.click()}>
            Open
          </button>
          <button type="button" onClick={download}>
            Download
          </button>
          <button type="button" onClick={() => attempt(share)}>
            Share
          </button>
        </div>
        <input
          id="file"
          type="file"
          multiple
          hidden
          ref={files}
          onChange={({ currentTarget: input }) => {
            if (input.files?.length) void openFiles([...input.files]);
            input.value = "";
          }}
        />
      </div>
      {isNew && <NewForm close={closeNew} />}
    </>
  );
}

function Picker() {
  const current = shown.value;
  // Another tab may have deleted the draft that this one shows.
  const own = isDraft(current) && !find(current.id) ? [current, ...drafts.value] : drafts.value;
  const groups = Object.entries({
    "From a link": current.id === LINK_ID ? [current] : [],
    "Your drafts": own,
    Examples: [],
    ...Object.groupBy(examples, groupOf),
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
          {texts.map(({ id, name, editedAt }) => (
            <option key={id} value={id} selected={id === current.id}>
              {editedAt === undefined ? name : `Draft: ${name}, ${times.format(editedAt)}`}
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
