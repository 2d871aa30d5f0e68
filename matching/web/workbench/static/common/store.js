// The store as the header shows it, and writes to it.
import { get, post } from "./requests.js";
import { Shared } from "./shared.js";

const POLLING_PAUSE = 700;

/** `writes` counts those that have ended, so that lists know when to read again. */
export const liveStore = new Shared({ store: null, error: null, writes: 0, writing: 0 });

let polling;
let latest;

export async function refreshStore() {
  const mine = (latest = Symbol());
  const found = await get("store").then((store) => ({ store, error: null }), (error) => ({ error }));
  if (mine !== latest) return;
  liveStore.update(found);
  clearTimeout(polling);
  const { run, applying } = liveStore.store ?? {};
  if (applying?.stage || run?.warm === false) polling = setTimeout(refreshStore, POLLING_PAUSE);
}

let last = Promise.resolve();

/** Runs tasks one after another, so that a read sees every write that was made before it. */
export function inTurn(task) {
  const result = last.then(task);
  last = result.catch(() => {});
  return result;
}

export async function write(path, body) {
  liveStore.update({ writing: liveStore.writing + 1 });
  try {
    return await inTurn(() => post(path, body));
  } catch (error) {
    if (error.outdated) refreshStore();
    throw error;
  } finally {
    liveStore.update({ writing: liveStore.writing - 1, writes: liveStore.writes + 1 });
  }
}

addEventListener("beforeunload", (event) => liveStore.writing && event.preventDefault());
