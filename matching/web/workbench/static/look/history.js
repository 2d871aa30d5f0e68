// How a customer changed from run to run, the newest first.
import { counted, keyOf, lookAt, moment } from "../common/format.js";
import { html } from "../common/html.js";
import { Answer, Card, Empty, RecordId } from "../common/parts.js";
import { useAnswer } from "../common/requests.js";

export const History = ({ record, run }) => html`
  <${Card} title="History" about="The runs that changed this customer's records or golden values.">
    <${Answer} of=${useAnswer("cluster/history", { record: keyOf(record) }, { version: run })}>${({ changes }) => (changes.length ? html`
      <ol class="timeline" tabindex="0" aria-label="Runs">${changes.map((one, position) => html`<${Change} ...${one} isFirst=${position === changes.length - 1} />`)}</ol>`
      : html`<${Empty}>An earlier release wrote this store. Its history starts with its next run.<//>`)}
    <//>
  <//>`;

const Change = ({ run, time, joined, left, updated, values, isFirst }) => html`
  <li>
    <b>Run ${run}</b> <span class="small faint">${moment(time)}</span>
    <${Records} what=${isFirst ? "Began with" : "Joined:"} ...${joined} />
    <${Records} what="Left:" ...${left} />
    <${Records} what="Updated:" ...${updated} />
    ${values.map(([column, old, now]) => html`<div><span class="soft">${column} </span><del>${old ?? "blank"}</del> → ${now === null ? "blank" : html`<b>${now}</b>`}</div>`)}
  </li>`;

const Records = ({ what, records, count }) => count > 0 && html`
  <div>
    <span class="soft">${what} </span>
    ${records.map(({ record, stored }, position) => html`${position > 0 && ", "}${stored ? html`<a href=${lookAt(record)}><${RecordId} record=${record} /></a>` : html`<${RecordId} record=${record} />`}`)}
    ${count > records.length && ` and ${counted(count - records.length, "more record")}`}
  </div>`;
