import { keyOf, number } from "../common/format.js";
import { html } from "../common/html.js";
import { Answer, Card, RecordId, Table } from "../common/parts.js";
import { useAnswer } from "../common/requests.js";

export function Golden({ record, run }) {
  const answer = useAnswer("golden", { record: keyOf(record) }, { version: run });
  return html`
    <${Card} kind="golden" title="Golden record" about="Each value, the rule that chose it and where it came from.">
      <${Answer} of=${answer} waiting="Tracing each value…">${(values) => html`
        <${Table} headings=${["Column", "Value", "From"]}><tbody>${values.map((one) => html`
          <tr>
            <td class="soft">${one.column}</td>
            <td>${one.value === null ? html`<span class="faint">–</span>` : html`<b>${one.value}</b>`}</td>
            <td><${Origin} ...${one} /></td>
          </tr>`)}
        </tbody><//>`}
      <//>
    <//>`;
}

const Origin = ({ rule, records, count }) => html`
  <span class="origin">
    <span class="soft small">${rule}</span>
    ${records.map((record) => html`<${RecordId} record=${record} />`)}
    ${count > records.length && html`<span class="soft small">and ${number(count - records.length)} more</span>`}
  </span>`;
