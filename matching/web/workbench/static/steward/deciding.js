// Making, showing and undoing a decision, on whichever page.
import { useState } from "preact/hooks";
import { counted, lookAt, moment } from "../common/format.js";
import { html } from "../common/html.js";
import { once } from "../common/keys.js";
import { failed, toast } from "../common/notices.js";
import { RecordId, Tag } from "../common/parts.js";
import { useAnswer } from "../common/requests.js";
import { useShared } from "../common/shared.js";
import { liveStore, write } from "../common/store.js";

const RECORDS_NAMED = 3;
const ACTIONS = { unmerge: "split" };
const STATES = {
  pending: "from the next run",
  "undo pending": "undone, but in effect until the next run",
  replaced: "replaced by a later override",
  "record gone": "without effect: a record has left the store",
};

/** `pair` is as the server gave it, so the decision is tied to the run that the steward saw. */
export async function decide(action, pair, why, accepted) {
  const { run, left, right } = pair;
  const { decision, warning } = await write("decide", { action, run, left, right, why, accepted });
  if (!warning) return { decision };
  // The browser's own question shows above any dialog, and no key of the queue answers it.
  if (!confirm(`${warning}\n\nDo you still want to ${action} ${left[1]} and ${right[1]}?`)) throw new Error("You cancelled it.");
  return decide(action, pair, why, warning);
}

const undo = (decision) => write("undo", { decision }).then(() => toast(`Decision ${decision} is undone.`), failed(`Decision ${decision} was not undone.`));

/** Decisions, read again after every write and every run. */
export function useDecisions(values) {
  const { store, writes, writing } = useShared(liveStore);
  return useAnswer("decisions", values, { version: [store.run.id, writes], paused: writing > 0 });
}

export function DecisionEntry({ decision: { id, action, sides, values, by, time, why, state, undoneBy } }) {
  const [undoing, setUndoing] = useState(false);
  const withdraw = async () => {
    setUndoing(true);
    await undo(id);
    setUndoing(false);
  };
  return html`
    <div class="entry" data-state=${state}>
      <div class="what row"><b class="small">#${id}</b><${Tag} kind=${action}>${ACTIONS[action] ?? action}<//></div>
      <div class="whom">
        <${Side} records=${sides[0]} />
        ${sides[1].length > 0 && html`<span class="soft">${action === "unmerge" ? " from " : " and "}</span><${Side} records=${sides[1]} />`}
        ${Object.entries(values).map(([column, value]) => html`<div><span class="soft">${column}: </span>${value === null ? "blank" : html`<b>${value}</b>`}</div>`)}
        <div class="small faint">${[by, moment(time), undoneBy && `undone by ${undoneBy}`].filter(Boolean).join(" · ")}</div>
        ${why && html`<q>${why}</q>`}
      </div>
      <span class="state small">${STATES[state] ?? state}</span>
      ${!undoneBy && html`<button class="quiet" aria-label="Undo decision ${id}" disabled=${undoing} onClick=${once(withdraw)}>Undo</button>`}
    </div>`;
}

const Side = ({ records }) => html`
  ${records.slice(0, RECORDS_NAMED).map(({ record, name }, position) => html`
    ${position > 0 && ", "}${name && html`<span class="name">${name}</span> `}<a href=${lookAt(record)}><${RecordId} record=${record} /></a>`)}
  ${records.length > RECORDS_NAMED && ` and ${counted(records.length - RECORDS_NAMED, "more record")}`}`;
