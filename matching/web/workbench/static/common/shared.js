// State that outlives a page, such as the draft's unsent edits or the place in a queue.
import { useLayoutEffect, useReducer } from "preact/hooks";

export class Shared {
  #listeners = new Set();

  constructor(fields) {
    Object.assign(this, fields);
  }

  update(fields) {
    Object.assign(this, fields);
    this.#listeners.forEach((listener) => listener());
  }

  listen(listener) {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

/** Draws the calling component again whenever `shared` is updated. */
export function useShared(shared) {
  const [, redraw] = useReducer((count) => count + 1, 0);
  useLayoutEffect(() => shared.listen(redraw), [shared]);
  return shared;
}
