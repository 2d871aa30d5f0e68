// Review: the queue, one pair at a time, by keyboard.
import { html } from "../common/html.js";
import { ExplainedPair } from "../common/pair.js";
import { Answer, Card, Empty, Why } from "../common/parts.js";
import { get } from "../common/requests.js";
import { useShared } from "../common/shared.js";
import { liveStore, write } from "../common/store.js";
import { ApplyButton, ApplyProgress } from "./apply.js";
import { decide, DecisionEntry, useDecisions } from "./deciding.js";
import { Desk, Remaining } from "./desk.js";
import { PairQueue } from "./pair-queue.js";

const DECISIONS_SHOWN = 6;

const queue = new PairQueue({
  read: (skipped) => get("review", { skipped }),
  withdraw: ({ decision }) => write("undo", { decision }),
});

const ANSWERS = [
  { key: "m", label: "Merge", kind: "primary", store: (shown, { why }) => decide("merge", shown, why) },
  { key: "r", label: "Reject", kind: "danger", store: (shown, { why }) => decide("reject", shown, why) },
];

// The reason is kept with its pair, so it is still there if the pair comes back.
const reason = (pair) => html`<${Why} value=${pair.why ?? ""} set=${(why) => (pair.why = why)} />`;

export const Review = ({ store }) => html`
  <div class="row heading"><h1>Review</h1><${Remaining} queue=${queue} /></div>
  <div class="with-side">
    <${Desk} queue=${queue} run=${store.run.id} path="pair" answers=${ANSWERS} extra=${reason} finished="The queue is empty. Nothing waits for review.">
      ${(pair) => html`<${ExplainedPair} pair=${pair} linked />`}
    <//>
    <${Latest} steward=${store.steward} />
  </div>`;

function Latest({ steward }) {
  const { writing } = useShared(liveStore);
  const answer = useDecisions({});
  return html`
    <${Card} kind="log" title="Latest decisions" about="Each is stored at once, as ${steward}, and takes effect with the next run.">
      <${ApplyProgress} />
      ${writing > 0 && html`<p class="storing soft">Storing…</p>`}
      <${Answer} of=${answer}>${(found) => html`
        <div>
          ${found.decisions.slice(0, DECISIONS_SHOWN).map((one) => html`<${DecisionEntry} key=${one.id} decision=${one} />`)}
          ${found.total ? html`<div class="pager row apart"><a href="#decisions">See all</a><${ApplyButton} ...${found} /></div>` : html`<${Empty}>None yet.<//>`}
        </div>`}
      <//>
    <//>`;
}
