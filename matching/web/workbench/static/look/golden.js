// A cluster's golden record, each value with its origin, and a steward's override of one.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { keyOf, number } from "../common/format.js";
import { html } from "../common/html.js";
import { failed, toast } from "../common/notices.js";
import { Answer, Card, RecordId, Why } from "../common/parts.js";
import { useAnswer } from "../common/requests.js";
import { write } from "../common/store.js";

/** An override is made on `record`, and stays with it through later joins and splits. */
export function Golden({ record, run, pending }) {
  const answer = useAnswer("golden", { record: keyOf(record) }, { version: run });
  const next = (column) => pending.find((one) => one.state === "pending" && column in one.values)?.values[column];
  return html`
    <${Card} kind="golden" title="Golden record" about="Each value, the rule that chose it and where it came from.">
      <${Answer} of=${answer} waiting="Tracing each value…">${(found) => html`
        <div>${found.values.map((one) => html`<${GoldenValue} key=${one.column} ...${one} next=${next(one.column)} record=${record} run=${found.run} />`)}</div>`}
      <//>
    <//>`;
}

function GoldenValue({ column, value, rule, records, count, fixed, next, record, run }) {
  const [editing, setEditing] = useState(false);
  return html`
    <div class="golden-value">
      <span class="soft">${column}</span>
      <div>
        ${value === null ? html`<span class="faint">–</span>` : html`<b>${value}</b>`}
        ${next !== undefined && html`<div class="next small">${next === null ? "blank" : html`<b>${next}</b>`} from the next run</div>`}
        <div class="origin small soft">
          <span>${rule}</span>
          ${records.map((one) => html`<${RecordId} record=${one} />`)}
          ${count > records.length && html`<span>and ${number(count - records.length)} more</span>`}
        </div>
      </div>
      ${!fixed && !editing && html`<button class="quiet" aria-label="Override ${column}" onClick=${() => setEditing(true)}>Override</button>`}
      ${editing && html`<${Override} column=${column} start=${next === undefined ? value : next} record=${record} run=${run} close=${() => setEditing(false)} />`}
    </div>`;
}

function Override({ column, start, record, run, close }) {
  const [value, setValue] = useState(start ?? "");
  const [why, setWhy] = useState("");
  const [storing, setStoring] = useState(false);
  const box = useRef(null);
  useLayoutEffect(() => box.current.select(), []);

  async function store(event) {
    event.preventDefault();
    setStoring(true);
    await write("override", { run, record, column, value: value.trim() || null, why }).then(({ decision }) => {
      toast(`Stored as decision ${decision}. It takes effect with the next run.`);
      close();
    }, failed(`The override of ${column} was not stored.`));
    setStoring(false);
  }

  return html`
    <form class="row" onSubmit=${store}>
      <input ref=${box} aria-label="New value of ${column}" placeholder="Leave empty to make it blank" value=${value} disabled=${storing} onInput=${({ target }) => setValue(target.value)} />
      <${Why} value=${why} set=${setWhy} disabled=${storing} />
      <button class="primary" disabled=${storing}>${value.trim() ? "Store value" : "Make blank"}</button>
      <button type="button" disabled=${storing} onClick=${close}>Cancel</button>
    </form>`;
}
