// The answers in Review that need a form. Each ends by calling `answer(store, settles)`.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { counted, number } from "../common/format.js";
import { html } from "../common/html.js";
import { toast } from "../common/notices.js";
import { Answer, Dialog, RecordId, Table, Why } from "../common/parts.js";
import { useAnswer } from "../common/requests.js";
import { liveStore, write } from "../common/store.js";
import { decide } from "./deciding.js";
import { identity } from "./pair-queue.js";

export function PassOn({ shown: { left, right, view }, pair, answer, close }) {
  const { colleagues } = liveStore.store;
  const note = useRef(null);
  useLayoutEffect(() => {
    note.current.value = pair.why ?? "";
    note.current.focus();
  }, []);
  const submit = (event) => {
    event.preventDefault();
    const to = new FormData(event.target).get("to") || null;
    const body = { ...view, left, right, to, note: (pair.why = note.current.value) };
    const store = () => write("review/pass", body).then((receipt) => (toast(`Passed on to ${to ?? "the other stewards"}.`), receipt));
    answer(store, (_, other) => other.clusters.some((key) => pair.clusters.includes(key)));
  };
  return html`
    <${Dialog} title="Pass this pair on" kind="narrow" close=${close}>
      <form class="stack fields" onSubmit=${submit}>
        <label>Note<input ref=${note} maxlength="2000" placeholder="What should they know?" /></label>
        <label>To<select name="to"><option value="">Any other steward</option>${colleagues.map((name) => html`<option>${name}</option>`)}</select></label>
        <button class="primary">Pass on</button>
      </form>
    <//>`;
}

export function Alike({ desk, skipped, shown: { left, right }, pair, answer, close }) {
  const [action, setAction] = useState("reject");
  const [why, setWhy] = useState(pair.why ?? "");
  const found = useAnswer("review/alike", { desk, skipped, action, left, right }, { by: "POST" });
  const [verb, bound] = action === "merge" ? ["Merge", "lower"] : ["Reject", "higher"];
  const decideAll = ({ pairs, view }) => {
    const all = new Set(pairs.map(identity));
    answer(() => decide(action, pairs, view, why), (_, other) => all.has(identity(other)));
  };
  const side = (record, name) => html`<td>${name} <${RecordId} record=${record} /></td>`;
  return html`
    <${Dialog} title="Decide all that are alike" close=${close}>
      <div class="row">
        <div class="segments">${[["reject", "To reject"], ["merge", "To merge"]].map(([one, label]) => html`
          <button aria-pressed=${one === action} onClick=${() => setAction(one)}>${label}</button>`)}
        </div>
      </div>
      <p class="soft">These pairs wait for the same reason and come from the same sources. The same fields agree, differ and are blank, and none scores ${bound} than the one in view.</p>
      <${Answer} of=${found} waiting="Counting…">${(alike) => html`
        <div class="card limited" tabindex="0" role="group" aria-label="The pairs">
          <${Table} headings=${["Record", "Other record", ["Score", "number"]]}><tbody>${alike.pairs.map((one) => html`
            <tr>${side(one.left, one.names[0])}${side(one.right, one.names[1])}<td class="number">${number(one.score)}</td></tr>`)}
          </tbody><//>
        </div>
        ${alike.leftOut > 0 && html`<p class="small soft">Left out: ${counted(alike.leftOut, "pair")} that you skipped, that another steward has open, that a decision forbids, that need approval, whose clusters have another candidate to merge with, or that come after the first 1,000.</p>`}
        <div class="card decide row">
          <${Why} value=${why} set=${setWhy} />
          <button class=${action === "merge" ? "primary" : "danger"} disabled=${found.loading || !alike.pairs.length} onClick=${() => decideAll(alike)}>${verb} ${counted(alike.pairs.length, "pair")}</button>
        </div>`}
      <//>
    <//>`;
}
