// The dump that workloads are planned against. It is one of the texts, and stays beside the editor.

import { computed } from "@preact/signals";
import type { View } from "../checking/worker.js";
import { drafts } from "./drafts.js";
import { tabSignal } from "./storage.js";
import { examples } from "./texts.js";

export const clusterId = tabSignal("cluster");
/** Unless the user has chosen one, the texts decide. */
export const view = tabSignal<View>("view");

export const dumps = computed(() => [...drafts.value, ...examples].filter(({ isDump }) => isDump));
export const cluster = computed(() => dumps.value.find(({ id }) => id === clusterId.value));
