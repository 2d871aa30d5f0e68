// A cluster's golden record, each value with its origin, and a steward's override of one.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { keyOf, number } from "../common/format.js";
import { html } from "../common/html.js";
import { notDone, toast } from "../common/notices.js";
import { Answer, Card, RecordId, Why } from "../common/parts.js";
import { useAnswer } from "../common/requests.js";
import { may } from "../common/store.js";
import { writeOnceSure } from "../steward/deciding.js";

/** `decided` is the cluster's decisions, with the `view` that a write names and its coming `parts`. */
export function Golden({ record, run, decided }) {
  const answer = useAnswer("cluster/golden", { record: keyOf(record) }, { version: run });
  const next = (column) => decided?.decisions.find((one) => one.waiting && !one.undone && column in one.values)?.values[column];
  return html`
    <${Card} kind="golden" title="Golden record" about="Each value, the rule that chose it and where it came from.">
      <${Answer} of=${answer} waiting="Tracing each value…">${(found) => html`
        <div>${found.values.map((one) => html`<${GoldenValue} key=${one.column} ...${one} next=${next(one.column)} record=${record} run=${run} decided=${decided} />`)}</div>`}
      <//>
    <//>`;
}

function GoldenValue({ column, value, rule, records, count, fixed, next, record, run, decided }) {
  const [editing, setEditing] = useState(null);
  const button = useRef(null);
  useLayoutEffect(() => void (editing === false && button.current?.focus()), [editing]);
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
      ${!fixed && !editing && decided && may("decide") && html`<button ref=${button} class="quiet" aria-label="Override ${column}" onClick=${() => setEditing(true)}>Override</button>`}
      ${editing && decided && html`<${Override} column=${column} start=${next === undefined ? value : next} record=${record} run=${run} ...${decided} close=${() => setEditing(false)} />`}
    </div>`;
}

/**
 * An override stays with one record through later joins and splits. If the cluster is about to
 * split, that must be a record of the right part: the largest keeps the key, and so this page.
 */
function Override({ column, start, record, run, view, parts, close }) {
  const [value, setValue] = useState(start ?? "");
  const [why, setWhy] = useState("");
  const [storing, setStoring] = useState(false);
  const box = useRef(null);
  useLayoutEffect(() => box.current.select(), []);

  async function store(event) {
    event.preventDefault();
    const part = parts[new FormData(event.target).get("part")];
    setStoring(true);
    const body = { ...view, run, record: part?.record ?? record, column, value: value.trim() || null, why };
    await writeOnceSure("override", body, "store it").then(({ decision }) => {
      toast(`Stored as decision ${decision}. It takes effect with the next run.`);
      close();
    }, notDone(`The override of ${column}`));
    setStoring(false);
  }

  return html`
    <form class="row" onSubmit=${store} onKeyDown=${({ key }) => key === "Escape" && close()}>
      <input ref=${box} aria-label="New value of ${column}" placeholder="Leave empty to make it blank" value=${value} disabled=${storing} onInput=${({ target }) => setValue(target.value)} />
      ${parts.length > 0 && html`
        <fieldset key=${view.seen}>
          <legend>The next run splits this cluster. Whose value is this?</legend>
          ${parts.map(({ names, size }, position) => html`
            <label>
              <input type="radio" name="part" required value=${position} defaultChecked=${!position && size > parts[1].size} />
              ${names.join(", ")}${size > names.length && ` and ${number(size - names.length)} more`}
            </label>`)}
        </fieldset>`}
      <${Why} value=${why} set=${setWhy} disabled=${storing} />
      <button class="primary" disabled=${storing}>${value.trim() ? "Store value" : "Make blank"}</button>
      <button type="button" disabled=${storing} onClick=${close}>Cancel</button>
    </form>`;
}
