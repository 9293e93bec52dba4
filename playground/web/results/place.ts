// Where the user is in the results. It is kept apart from them, so that it outlasts a half-typed
// text that has none.

import { computed, signal } from "@preact/signals";
import { opened } from "../source/workspace.js";
import { Identities } from "./identities.js";

/** A host of a slice, or an object itself. */
export interface Choice {
  /** The slice's or the object's key. */
  key: string;
  host?: number;
}

class Place {
  /** Undefined until the user chooses, and null once they close the diff. */
  readonly choice = signal<Choice | null | undefined>(undefined);
  /** How many more pages of each list were asked for. */
  readonly pages = signal<Record<string, number>>({});
  readonly #unfolded = signal<string[]>([]);
  readonly #lists = new Map<string, Identities>();
  /** How far the results were scrolled while the choice was among them. */
  scrollTop: number | undefined;

  /** A lasting key for each item of a list. */
  keys(list: string, names: string[]): string[] {
    const identities = this.#lists.get(list) ?? new Identities();
    this.#lists.set(list, identities);
    return identities.of(names).map((id) => `${list}/${id}`);
  }

  isUnfolded(key: string): boolean {
    return this.#unfolded.value.includes(key);
  }

  setUnfolded(key: string, unfolded: boolean): void {
    const others = this.#unfolded.value.filter((other) => other !== key);
    this.#unfolded.value = unfolded ? [...others, key] : others;
  }
}

/** Each text that is opened starts afresh. */
export const place = computed(() => {
  opened.value;
  return new Place();
});
