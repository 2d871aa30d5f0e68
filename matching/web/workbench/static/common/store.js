// The store as the header shows it, and writes to it.
import { get, post } from "./requests.js";
import { Shared } from "./shared.js";

// While a run is under way or warming up, and otherwise.
const [BUSY_PAUSE, CALM_PAUSE] = [700, 20000];
// The server answers a repeat of one of these as it answered the first, and stores nothing twice.
const REPEATABLE = ["decide", "split", "override", "undo", "review/pass", "review/withdraw", "labels/label"];
const RETRY_PAUSES = [200, 1000];

/** `writes` counts those that have ended, so that lists know when to read again. */
export const liveStore = new Shared({ store: null, error: null, writes: 0, writing: 0 });

export const may = (role) => liveStore.store.roles.includes(role);

let polling;
let latest;

export async function refreshStore() {
  const mine = (latest = Symbol());
  const found = await get("store").then((store) => ({ store, error: null }), (error) => ({ error }));
  if (mine !== latest) return;
  liveStore.update(found);
  clearTimeout(polling);
  const { run, applying } = liveStore.store ?? {};
  polling = setTimeout(refreshStore, applying?.stage || run?.warm === false ? BUSY_PAUSE : CALM_PAUSE);
}

let last = Promise.resolve();

/** Runs tasks one after another, so that a read sees every write that was made before it. */
export function inTurn(task) {
  const result = last.then(task);
  last = result.catch(() => {});
  return result;
}

/** A request that gets no answer may have been stored all the same. Sending it again finds out. */
async function insist(path, body, pauses) {
  try {
    return await post(path, body);
  } catch (error) {
    if (!error.unanswered || !pauses.length) throw error;
    await new Promise((resume) => setTimeout(resume, pauses[0]));
    return insist(path, body, pauses.slice(1));
  }
}

export async function write(path, body) {
  liveStore.update({ writing: liveStore.writing + 1 });
  try {
    return await inTurn(() => insist(path, body, REPEATABLE.includes(path) ? RETRY_PAUSES : []));
  } catch (error) {
    if (error.outdated) await refreshStore();
    throw error;
  } finally {
    liveStore.update({ writing: liveStore.writing - 1, writes: liveStore.writes + 1 });
  }
}

addEventListener("beforeunload", (event) => liveStore.writing && event.preventDefault());
