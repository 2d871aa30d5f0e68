// A customer's household or other groups, and the customers related to it, each with its reason.
import { counted, keyOf, lookAt, number } from "../common/format.js";
import { html } from "../common/html.js";
import { Card, Problem, RecordId, Tag } from "../common/parts.js";
import { useAnswer } from "../common/requests.js";

const KINDS = { ambiguous: "fits, but so does another", possibly_same: "possibly the same", shares: "shares" };

export function Relatives({ record, run }) {
  const { data, error, retry } = useAnswer("cluster/relatives", { record: keyOf(record) }, { version: run });
  if (error) return html`<${Problem} error=${error} retry=${retry} />`;
  return data && html`
    ${data.groups.map((one) => html`<${Group} ...${one} groupKey=${one.key} key=${one.name} />`)}
    ${data.count > 0 && html`<${Related} ...${data} />`}`;
}

const Customer = ({ record, name }) => html`<a href=${lookAt(record)}><b>${name}</b> <${RecordId} record=${record} /></a>`;

const Group = ({ name, groupKey, size, others }) => html`
  <${Card} kind="grouping" title=${name.replaceAll("_", " ")} about=${html`${size > 1 ? `With ${counted(size - 1, "other")}` : "On their own"} · key <code>${groupKey}</code>`}>
    ${others.length > 0 && html`<ul class="fellows">${others.map((one) => html`<li><${Customer} ...${one} /></li>`)}</ul>`}
  <//>`;

// The rows are of one height, so each line of the drawing ends at the middle of its row.
const Related = ({ related, count }) => html`
  <${Card} kind="related" title="Related customers" about="Not merged with this one.${count > related.length ? ` The first ${related.length} of ${number(count)}.` : ""}">
    <div class="fan">
      <i class="hub" />
      <svg viewBox="0 0 2 ${related.length}" preserveAspectRatio="none" aria-hidden="true">${related.map(({ reasons }, row) => html`
        <path data-kind=${reasons[0].kind} d="M0 ${related.length / 2} C1 ${related.length / 2} 1 ${row + 0.5} 2 ${row + 0.5}" />`)}
      </svg>
      <ul>${related.map((one) => html`
        <li data-kind=${one.reasons[0].kind}>
          <${Customer} ...${one} />
          ${one.reasons.map(({ kind, fields }) => html`
            <div class="small soft">
              <${Tag} kind=${kind === "shares" ? "accent" : "notify"}>${KINDS[kind]}<//>
              ${fields.length > 0 && ` ${kind === "shares" ? "" : "equal in "}${fields.join(", ")}`}
            </div>`)}
        </li>`)}
      </ul>
    </div>
  <//>`;
