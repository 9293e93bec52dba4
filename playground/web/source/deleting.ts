// A deleted draft can be restored until it is erased.

import { amend, drafts, erase } from "./drafts.js";
import { firstExample, type Text } from "./texts.js";
import { notice, open, previous, save, shown } from "./workspace.js";

export function deleteShown(): void {
  save();
  const earlier = notice.value?.isOfDeletion ? notice.value : undefined;
  const deleted = amend(shown.value, { isDeleted: true });
  showAnother();
  const undo = () => {
    restore(deleted);
    // Several deletions in a row are undone one by one.
    notice.value = earlier ?? notice.value;
  };
  notice.value = { text: `Deleted ${deleted.name}.`, undo, isOfDeletion: true };
}

export function restore(draft: Text): void {
  save();
  open(amend(draft, { isDeleted: undefined }));
  previous.value = undefined;
}

export function eraseShown(): void {
  const { name } = shown.value;
  erase(shown.value);
  showAnother();
  notice.value = { text: `Erased ${name} from this browser.` };
}

function showAnother(): void {
  open(drafts.value[0] ?? firstExample);
  previous.value = undefined;
}
