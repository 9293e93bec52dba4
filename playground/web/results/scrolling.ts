// A diff opens below its slice, so the results change height as the user chooses and types.

import { useLayoutEffect } from "preact/hooks";
import { place } from "./place.js";

const results = () => document.getElementById("results") as HTMLElement;

/** For a button that is about to go. */
export function focusResults(): void {
  results().focus({ preventScroll: true });
}

/** Keeps an element under the pointer while a diff above it closes. */
export function holdStill(element: HTMLElement): void {
  const before = element.getBoundingClientRect().top;
  place.value.scrollTop = undefined;
  requestAnimationFrame(() => {
    for (const scroller of [results(), window]) {
      scroller.scrollBy(0, element.getBoundingClientRect().top - before);
    }
  });
}

/** When a half-typed text takes the diff away and brings it back, the results scroll back too. */
export function useScrollMemory(): void {
  useLayoutEffect(() => {
    const [scroller, here] = [results(), place.value];
    const remember = () => {
      here.scrollTop = scroller.scrollTop;
    };
    if (here.scrollTop !== undefined) scroller.scrollTop = here.scrollTop;
    scroller.addEventListener("scroll", remember);
    return () => scroller.removeEventListener("scroll", remember);
  }, []);
}
