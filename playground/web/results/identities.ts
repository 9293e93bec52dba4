interface Known {
  id: number;
  name: string;
  index: number;
}

/**
 * Gives each item of a list an ID that lasts while the user types. An item is known by its name. One
 * with a new name is the renamed item that last stood in its place, if that is gone.
 */
export class Identities {
  /** The most recently seen first. */
  #known: Known[] = [];

  of(names: string[]): number[] {
    const unclaimed = new Set(this.#known);
    const claim = (candidates: Known[] | undefined) =>
      candidates?.find((known) => unclaimed.delete(known))?.id;
    const byName = Map.groupBy(this.#known, ({ name }) => name);
    const byIndex = Map.groupBy(this.#known, ({ index }) => index);

    let nextId = this.#known.length;
    const named = names.map((name) => claim(byName.get(name)));
    const seen = names.map((name, index) => {
      return { id: named[index] ?? claim(byIndex.get(index)) ?? nextId++, name, index };
    });
    this.#known = [...seen, ...unclaimed];
    return seen.map(({ id }) => id);
  }
}
