// One cluster: its records, the decisions that wait for a run, its golden record and its links.
import { useState } from "preact/hooks";
import { counted, keyOf, lookAt, number } from "../common/format.js";
import { html } from "../common/html.js";
import { failed, toast } from "../common/notices.js";
import { ActionRow, Answer, Card, Chart, Empty, Marked, Pager, Problem, RecordId, Table, Tag, Tick, Why } from "../common/parts.js";
import { useAnswer } from "../common/requests.js";
import { write } from "../common/store.js";
import { ApplyButton, ApplyProgress } from "../steward/apply.js";
import { DecisionEntry, useDecisions } from "../steward/deciding.js";
import { PairDialog, picked } from "./compare.js";
import { Golden } from "./golden.js";

export function Cluster({ record, page, run }) {
  const answer = useAnswer("cluster", { record: keyOf(record), page }, { version: run });
  return html`<${Answer} of=${answer} waiting="Reading the store…">${(cluster) => html`<${Parts} cluster=${cluster} record=${record} />`}<//>`;
}

function Parts({ cluster, record }) {
  const pending = useDecisions({ cluster: cluster.key });
  const [pair, setPair] = useState(null);
  const [why, setWhy] = useState(""); // Kept here, as a newer run clears the ticks but not the reason.
  const compare = (left, right) => setPair({ left, right });
  return html`
    <div class="row heading">
      <h1>${cluster.size > 1 ? `Cluster of ${counted(cluster.size, "record")}` : "A unique record"}</h1>
      <span class="soft">match key <code>${cluster.key}</code></span>
    </div>
    <${Pending} ...${pending} />
    <${Members} key=${`${cluster.run} ${cluster.page}`} cluster=${cluster} asked=${record} compare=${compare} why=${why} setWhy=${setWhy} />
    <div class="columns top-aligned">
      <${Golden} record=${record} run=${cluster.run} pending=${pending.data?.decisions ?? []} />
      <${Links} cluster=${cluster} compare=${compare} />
    </div>
    ${pair && html`<${PairDialog} ...${pair} close=${() => setPair(null)} />`}`;
}

function Pending({ data, error, retry }) {
  if (error) return html`<${Problem} error=${error} retry=${retry} />`;
  return data?.decisions.length > 0 && html`
    <${Card} kind="pending" title="Waiting for the next run" about="These decisions are stored, but have not changed this cluster yet." tools=${html`<${ApplyButton} ...${data} />`}>
      <${ApplyProgress} />
      ${data.decisions.map((one) => html`<${DecisionEntry} key=${one.id} decision=${one} />`)}
    <//>`;
}

function Members({ cluster: { records, columns, size, page, pageSize, run }, asked, compare, why, setWhy }) {
  const [ticks, setTicks] = useState([]);
  const [storing, setStoring] = useState(false);
  const ticked = records.map((one) => one.record).filter((record) => ticks.includes(keyOf(record)));
  const toggle = (key) => setTicks(ticks.includes(key) ? ticks.filter((one) => one !== key) : [...ticks, key]);
  const several = size > 1;

  async function split() {
    setStoring(true);
    await write("split", { run, records: ticked, why }).then(() => {
      toast(`Stored. From the next run, ${counted(ticked.length, "record")} will be apart from the rest of this cluster.`);
      setTicks([]);
      setWhy("");
    }, failed("The split was not stored."));
    setStoring(false);
  }

  function compareWithAnother() {
    picked.update({ records: [ticked[0] ?? asked] });
    location.hash = "look";
  }

  const tools = html`
    ${ticked.length === 2 ? html`<button onClick=${() => compare(...ticked)}>Compare two</button>` : html`<button disabled=${ticked.length > 2} onClick=${compareWithAnother}>Compare with another…</button>`}
    ${several && html`
      <${Why} value=${why} set=${setWhy} disabled=${storing} />
      <button class="danger" disabled=${storing || !ticked.length || ticked.length === size} onClick=${split}>Split off</button>`}`;
  return html`
    <${Card} kind="records" title="Records" about=${several && "Differences from the first value of each column are marked. Tick records to compare or split."} tools=${tools}>
      <${Table} headings=${[...(several ? [""] : []), "Record", ...columns]}><tbody>${records.map(({ record, cells }, position) => html`
        <${ActionRow} current=${keyOf(record) === keyOf(asked)} open=${records.length > 1 && (() => compare(records[0].record, records[position || 1].record))}>
          ${several && html`<${Tick} record=${record} checked=${ticks.includes(keyOf(record))} disabled=${storing} toggle=${() => toggle(keyOf(record))} />`}
          <td><${RecordId} record=${record} /> ${several && !position && html`<${Tag} kind="pivot" />`}</td>
          ${cells.map((cell) => html`<td><${Marked} pieces=${cell} /></td>`)}
        <//>`)}
      </tbody><//>
      <${Pager} page=${page} size=${pageSize} total=${size - 1} go=${(next) => (location.hash = lookAt(asked, { page: next }))} />
    <//>`;
}

function Links({ cluster: { links, graph, records }, compare }) {
  const draw = (one) => charts.graph(one, { onLink: (left, right) => compare(records[left].record, records[right].record) });
  return html`
    <${Card} title="Links" about=${links.length > 0 && "The weakest first. Choose one to see its working."}>
      ${graph.nodes.length > 1 && html`<${Chart} of=${graph} draw=${draw} />`}
      ${links.length ? html`
        <div class="records limited"><${Table} headings=${["From", "To", ["Score", "number"], "Action", "By"]}><tbody>${links.map((link) => html`
          <${ActionRow} open=${() => compare(link.left, link.right)}>
            <td><${RecordId} record=${link.left} /></td><td><${RecordId} record=${link.right} /></td>
            <td class="number">${number(link.score)}</td><td><${Tag} kind=${link.action} /></td><td class="soft">${link.reason ?? link.rule}</td>
          <//>`)}
        </tbody><//></div>` : html`<${Empty}>No rule links this record to another.<//>`}
    <//>`;
}
