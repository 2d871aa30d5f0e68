// Talking to the server. Reads belong to a component and end with it; writes always finish.
import { useLayoutEffect, useState } from "preact/hooks";
import { Shared } from "./shared.js";

export const inFlight = new Shared({ count: 0 });

async function ask(address, options) {
  inFlight.update({ count: inFlight.count + 1 });
  // The address is relative, as a proxy may serve the workbench under any path.
  const answer = await fetch(`api/${address}`, options)
    .then(async (response) => (response.status < 500 ? response.json() : { ...(await response.json()), unanswered: true }))
    .catch(() => ({ error: "The workbench does not answer. If it is running, reload the page: you may have to sign in again.", unanswered: true }));
  inFlight.update({ count: inFlight.count - 1 });
  if (answer.error) throw Object.assign(new Error(answer.error), { outdated: answer.outdated, unanswered: answer.unanswered });
  return answer;
}

export const query = (values) => `${new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""))}`;
export const get = (path, values = {}) => ask(`${path}?${query(values)}`);
export const post = (path, body = {}, options = {}) => ask(path, { ...options, method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

/**
 * The answer to a read, asked again when its values or `version` change, unless it is `paused`.
 * Until the new answer comes, `data` is the old one and `loading` is true.
 */
export function useAnswer(path, values = {}, { version, paused = false, by = "GET" } = {}) {
  const [tries, setTries] = useState(0);
  const [last, setLast] = useState({});
  const address = `${path}?${query(values)}`;
  const asked = JSON.stringify([address, version, tries]);
  useLayoutEffect(() => {
    if (paused || last.asked === asked) return;
    const reading = new AbortController();
    const keep = (result) => reading.signal.aborted || setLast({ asked, ...result });
    const options = { signal: reading.signal };
    (by === "POST" ? post(path, values, options) : ask(address, options)).then((data) => keep({ data }), (error) => keep({ error }));
    return () => reading.abort();
  }, [asked, paused]);
  const loading = last.asked !== asked;
  return { data: last.data, error: loading ? null : last.error, loading, retry: () => setTries(tries + 1) };
}
