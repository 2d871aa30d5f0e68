// One customer: the cluster's records, golden record, relatives, history, decisions and links.
import { useState } from "preact/hooks";
import { counted, keyOf, lookAt, number } from "../common/format.js";
import { html } from "../common/html.js";
import { notDone, toast } from "../common/notices.js";
import { ActionRow, Answer, Card, Chart, Empty, Marked, Pager, Problem, RecordId, Table, Tag, Tick, Why } from "../common/parts.js";
import { useAnswer } from "../common/requests.js";
import { may } from "../common/store.js";
import { ApplyButton, ApplyProgress } from "../steward/apply.js";
import { DecisionEntry, useDecisions, writeOnceSure } from "../steward/deciding.js";
import { PairDialog, picked } from "./compare.js";
import { Golden } from "./golden.js";
import { History } from "./history.js";
import { Relatives } from "./relatives.js";

const CLUSTERING = {
  profile: "Profile clustering compared whole groups of these records, each with all its members' values.",
  average: "Clustering by average weighed all pairs between whole groups of these records.",
};

export function Cluster({ record, page, run }) {
  const answer = useAnswer("cluster", { record: keyOf(record), page }, { version: run });
  return html`<${Answer} of=${answer} waiting="Reading the store…">${(cluster) => html`<${Parts} cluster=${cluster} record=${record} />`}<//>`;
}

function Parts({ cluster, record }) {
  const { data: decided, error, retry } = useDecisions("cluster/decisions", { record: keyOf(record) });
  const [pair, setPair] = useState(null);
  const [why, setWhy] = useState(""); // Kept here, as a newer run clears the ticks but not the reason.
  const compare = (left, right) => setPair({ left, right });
  const [waiting, past] = [true, false].map((wanted) => decided?.decisions.filter((one) => one.waiting === wanted) ?? []);
  const entries = (decisions) => decisions.map((one) => html`<${DecisionEntry} key=${one.id} decision=${one} />`);
  return html`
    <div class="row heading">
      <h1>${cluster.name || "A customer"}</h1>
      <span class="soft size">${cluster.size > 1 ? `Cluster of ${counted(cluster.size, "record")}` : "A unique record"} · match key <code>${cluster.key}</code></span>
    </div>
    ${error && html`<${Problem} error=${error} retry=${retry} />`}
    ${waiting.length > 0 && html`
      <${Card} kind="pending" title="Waiting for the next run" about="These decisions are stored, but have not changed this cluster yet." tools=${html`<${ApplyButton} ...${decided} />`}>
        <${ApplyProgress} />${entries(waiting)}
      <//>`}
    <${Members} key=${cluster.run} cluster=${cluster} asked=${record} view=${decided?.view} compare=${compare} why=${why} setWhy=${setWhy} />
    <div class="columns top-aligned">
      <${Golden} record=${record} run=${cluster.run} decided=${decided} />
      <div class="stack">
        <${Relatives} record=${record} run=${cluster.run} />
        <${History} record=${record} run=${cluster.run} />
        ${past.length > 0 && html`<${Card} kind="log" title="Decisions" about="What stewards have said of these records, the newest first.">${entries(past)}<//>`}
        <${Links} cluster=${cluster} compare=${compare} />
      </div>
    </div>
    ${pair && html`<${PairDialog} ...${pair} close=${() => setPair(null)} />`}`;
}

function Members({ cluster: { records, columns, size, page, pageSize, run }, asked, view, compare, why, setWhy }) {
  const [ticked, setTicked] = useState([]); // On any page of the members.
  const [storing, setStoring] = useState(false);
  const isTicked = (record) => ticked.some((one) => keyOf(one) === keyOf(record));
  const toggle = (record) => setTicked(isTicked(record) ? ticked.filter((one) => keyOf(one) !== keyOf(record)) : [...ticked, record]);
  const several = size > 1;

  async function split() {
    const leaving = counted(ticked.length, "record");
    setStoring(true);
    await writeOnceSure("split", { ...view, run, records: ticked, why }, `split off ${leaving}`).then(() => {
      toast(`Stored. From the next run, ${leaving} will be apart from the rest of this cluster.`);
      setTicked([]);
      setWhy("");
    }, notDone("The split"));
    setStoring(false);
    document.querySelector(".records .scroll")?.focus(); // The button has lost the focus, being disabled.
  }

  function compareWithAnother() {
    picked.update({ records: [ticked[0] ?? asked] });
    location.hash = "look";
  }

  const tools = html`
    ${ticked.length === 2 ? html`<button onClick=${() => compare(...ticked)}>Compare two</button>` : html`<button disabled=${ticked.length > 2} onClick=${compareWithAnother}>Compare with another…</button>`}
    ${several && may("decide") && html`
      <${Why} value=${why} set=${setWhy} disabled=${storing} />
      <button class="danger" disabled=${storing || !view || !ticked.length || ticked.length === size} onClick=${split}>Split off${ticked.length > 1 && ` ${number(ticked.length)}`}</button>`}`;
  return html`
    <${Card} kind="records wrapping" title="Records" about=${several && "Differences from the first value of each column are marked. Tick records to compare or split."} tools=${tools}>
      <${Table} headings=${[...(several ? [["Select", "unseen"]] : []), "Record", ...columns]}><tbody>${records.map(({ record, cells }, position) => html`
        <${ActionRow} current=${keyOf(record) === keyOf(asked)} open=${records.length > 1 && (() => compare(records[0].record, records[position || 1].record))}>
          ${several && html`<${Tick} record=${record} checked=${isTicked(record)} disabled=${storing} toggle=${() => toggle(record)} />`}
          <td><${RecordId} record=${record} /> ${several && !position && html`<${Tag} kind="pivot" />`}</td>
          ${cells.map((cell) => html`<td><${Marked} pieces=${cell} /></td>`)}
        <//>`)}
      </tbody><//>
      <${Pager} page=${page} size=${pageSize} total=${size - 1} go=${(next) => (location.hash = lookAt(asked, { page: next }))} />
    <//>`;
}

function Links({ cluster: { links, graph, records }, compare }) {
  const draw = (one) => charts.graph(one, { onLink: (left, right) => compare(records[left].record, records[right].record) });
  const method = Object.keys(CLUSTERING).find((one) => links.some((link) => link.reason === one));
  return html`
    <${Card} title="Links" about=${links.length > 0 && "The lowest score first. The drawing marks the weakest link that the cluster needs. Choose one to see its working."}>
      ${method && html`<p class="notice">${CLUSTERING[method]} So a link by “${method}” may join records that score too little as a pair, or be cut although they score enough. Choose it to see the groups' score.</p>`}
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
