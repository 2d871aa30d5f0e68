// Decisions: all that stewards have decided, and a run to apply it.
import { counted } from "../common/format.js";
import { html } from "../common/html.js";
import { Answer, Card, Empty, Pager, Search } from "../common/parts.js";
import { query } from "../common/requests.js";
import { ApplyButton, ApplyProgress } from "./apply.js";
import { DecisionEntry, useDecisions } from "./deciding.js";

const go = (values) => (location.hash = `decisions?${query(values)}`);

export function Decisions({ params: { q = "", page = 0 } }) {
  return html`
    <h1 class="unseen"><span>Decisions</span></h1>
    <${Search} value=${q} placeholder="A name, a record id, a steward, a reason or #number" go=${(text) => go({ q: text })} />
    <${Answer} of=${useDecisions("decisions", { q, page })}>${(found) => html`
      <${Card} kind="log" title=${counted(found.total, "decision") + (q && ` with “${q}”`)} tools=${html`<${ApplyButton} ...${found} />`}
        about=${!found.waiting && "No decision is waiting for a run."}>
        <${ApplyProgress} />
        ${found.decisions.map((one) => html`<${DecisionEntry} key=${one.id} decision=${one} />`)}
        ${!found.total && html`<${Empty}>${q ? "No decision holds all of these words." : "Decisions that are made in Review and in Look are listed here."}<//>`}
        <${Pager} page=${Number(page)} size=${found.pageSize} total=${found.total} go=${(next) => go({ q, page: next })} />
      <//>`}
    <//>`;
}
