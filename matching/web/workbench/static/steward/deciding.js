// Making, showing and undoing a decision, on whichever page.
import { useState } from "preact/hooks";
import { counted, lookAt, moment, number } from "../common/format.js";
import { html } from "../common/html.js";
import { once } from "../common/keys.js";
import { notDone, toast } from "../common/notices.js";
import { ExplainedPair } from "../common/pair.js";
import { Card, RecordId, Tag } from "../common/parts.js";
import { useAnswer } from "../common/requests.js";
import { useShared } from "../common/shared.js";
import { liveStore, may, write } from "../common/store.js";

const RECORDS_NAMED = 3;

/** A write that the server may first answer with a warning, which the steward must accept. */
export async function writeOnceSure(path, body, what) {
  const receipt = await write(path, body);
  if (!receipt.warning) return receipt;
  // The browser's own question shows above any dialog, and no key of the queue answers it.
  if (!confirm(`${receipt.warning}\n\nDo you still want to ${what}?`)) throw new Error("You cancelled it.");
  return writeOnceSure(path, { ...body, accepted: receipt.warning }, what);
}

/** `view` is as the server gave it, so the decision is tied to what the steward saw. */
export async function decide(action, pairs, view, why) {
  const whom = pairs.length > 1 ? counted(pairs.length, "pair") : `${pairs[0].left[1]} and ${pairs[0].right[1]}`;
  const body = { ...view, action, why, pairs: pairs.map(({ left, right }) => ({ left, right })) };
  const receipt = await writeOnceSure("decide", body, `${action} ${whom}`);
  if (receipt.proposed) toast(`To merge ${whom} makes a large cluster. It now waits in Review for a second steward.`);
  else if (pairs.length > 1) toast(`Stored ${counted(pairs.length, "decision")}. U takes them all back.`);
  return receipt;
}

/** A read that lists decisions, asked again after every write and every run. */
export function useDecisions(path, values) {
  const { store, writes, writing } = useShared(liveStore);
  return useAnswer(path, values, { version: [store.run.id, writes], paused: writing > 0 });
}

/** A pair of the run, with what else a decision on it would touch. */
export const PairInContext = ({ pair, linked }) => html`
  <${ExplainedPair} pair=${pair} linked=${linked} caution=${pair.rivals.length > 0 && html`If you merge, the next run may join another too, unless you reject that pair. See who else fits: <${Side} records=${pair.rivals} />`}>
    ${pair.decisions.length > 0 && html`
      <${Card} kind="pending" title="Already decided for these clusters">${pair.decisions.map((one) => html`<${DecisionEntry} key=${one.id} decision=${one} fixed />`)}<//>`}
  <//>`;

export function DecisionEntry({ decision: { id, action, sides, values, signatures, time, why, state, waiting, undone, batch }, fixed }) {
  const [undoing, setUndoing] = useState(false);
  const undo = (all) => once(async () => {
    const subject = all ? `The batch of decision ${id}` : `Decision ${id}`;
    setUndoing(true);
    await write("undo", { decision: id, batch: all }).then(() => toast(`${subject} is undone.`), notDone(subject, "undone"));
    setUndoing(false);
  });
  const canUndo = !undone && !fixed && may("decide");
  const undoAll = undo(true);
  return html`
    <div class="entry" data-state=${waiting ? "waiting" : state} data-undone=${undone}>
      <div class="what row"><b class="small">#${id}</b><${Tag} kind=${action} /></div>
      <div class="whom">
        <${Side} records=${sides[0]} />
        ${sides[1].length > 0 && html`<span class="soft">${action === "split" ? " from " : " and "}</span><${Side} records=${sides[1]} />`}
        ${Object.entries(values).map(([column, value]) => html`<div><span class="soft">${column}: </span>${value === null ? "blank" : html`<b>${value}</b>`}</div>`)}
        <div class="small faint">${[...signatures, moment(time)].join(" · ")}</div>
        ${why && html`<q>${why}</q>`}
        ${canUndo && batch > 1 && html`
          <div><button class="quiet batch" disabled=${undoing} onClick=${(event) => confirm(`Undo all ${number(batch)} decisions that were stored with decision ${id}?`) && undoAll(event)}>Undo its batch of ${number(batch)}</button></div>`}
      </div>
      <span class="state small">${state}</span>
      ${canUndo && html`<button class="quiet" aria-label="Undo decision ${id}" disabled=${undoing} onClick=${undo(false)}>Undo</button>`}
    </div>`;
}

const Side = ({ records }) => html`
  ${records.slice(0, RECORDS_NAMED).map(({ record, name }, position) => html`
    ${position > 0 && ", "}${name && html`<span class="name">${name}</span> `}<a href=${lookAt(record)}><${RecordId} record=${record} /></a>`)}
  ${records.length > RECORDS_NAMED && ` and ${counted(records.length - RECORDS_NAMED, "more record")}`}`;
