// Look: find records, open one as its cluster, or compare any two.
import { useState } from "preact/hooks";
import { counted, keyOf, lookAt } from "../common/format.js";
import { html } from "../common/html.js";
import { ActionRow, Answer, Card, Empty, Pager, RecordId, Search, Table, Tag, Tick } from "../common/parts.js";
import { query, useAnswer } from "../common/requests.js";
import { useShared } from "../common/shared.js";
import { Cluster } from "./cluster.js";
import { PairDialog, picked } from "./compare.js";

const go = (values) => (location.hash = `look?${query(values)}`);

export function Look({ store, params: { q = "", source, id, page = 0 } }) {
  const shown = { run: store.run.id, page: Number(page) };
  return html`
    ${id === undefined && html`<h1 class="unseen"><span>Look</span></h1>`}
    <${Search} value=${q} placeholder="A name, e-mail, phone, address, record id or match key" go=${(text) => go({ q: text })} />
    ${id === undefined ? html`<${Results} q=${q} ...${shown} />` : html`<${Cluster} key=${keyOf([source, id])} record=${[source, id]} ...${shown} />`}`;
}

function Results({ q, page, run }) {
  const answer = useAnswer("search", { q, page }, { version: run });
  const { records: ticked } = useShared(picked);
  const row = ({ record, size, values, overrides }) => html`
    <${ActionRow} key=${keyOf(record)} open=${() => (location.hash = lookAt(record))}>
      <${Tick} record=${record} checked=${picked.has(record)} toggle=${() => picked.toggle(record)} />
      <td><a href=${lookAt(record)} tabindex="-1"><${RecordId} record=${record} /></a>${overrides.map((one) => html` <${Tag} kind="override">override of ${one}<//>`)}</td>
      <td>${size > 1 ? html`<${Tag} kind="accent">${counted(size, "record")}<//>` : html`<span class="faint">unique</span>`}</td>
      ${values.map((value) => html`<td>${value}</td>`)}
    <//>`;
  const about = q ? "Exact hits come first. Tick any two records, in one search or two, to compare them." : "Each is shown by its pivot. Search to find any other record.";
  return html`
    <${Answer} of=${answer} waiting="Reading the store…">${({ columns, records, more }) => html`
      <${Card} kind="records wrapping" title=${q ? `Records with “${q}”` : "The largest clusters"} about=${about}>
        ${records.length ? html`<${Table} headings=${[["Select", "unseen"], "Record", "Cluster", ...columns]}><tbody>${records.map(row)}</tbody><//>` : html`<${Empty}>No record holds all of these words.<//>`}
        <${Pager} page=${page} more=${more} go=${(next) => go({ q, page: next })} />
      <//>`}
    <//>
    ${ticked.length > 0 && html`<${Picked} records=${ticked} />`}`;
}

function Picked({ records }) {
  const [comparing, compare] = useState(false);
  return html`
    <div class="card picked row">
      ${records.map((record) => html`
        <span class="chip"><${RecordId} record=${record} /><button class="icon" aria-label="Untick ${record[1]}" onClick=${() => picked.toggle(record)}>×</button></span>`)}
      ${records.length < 2 && html`<span class="soft small">Find and tick another record.</span>`}
      <button class="primary" disabled=${records.length < 2} onClick=${() => compare(true)}>Compare two</button>
      ${comparing && html`<${PairDialog} left=${records[0]} right=${records[1]} close=${() => compare(false)} />`}
    </div>`;
}
