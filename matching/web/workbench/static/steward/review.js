// Review: the queue that stewards share, one pair at a time, by keyboard.
import { useLayoutEffect } from "preact/hooks";
import { number } from "../common/format.js";
import { html } from "../common/html.js";
import { toast } from "../common/notices.js";
import { Answer, Card, Empty, Why } from "../common/parts.js";
import { post } from "../common/requests.js";
import { Shared, useShared } from "../common/shared.js";
import { inTurn, liveStore, write } from "../common/store.js";
import { ApplyButton, ApplyProgress } from "./apply.js";
import { decide, DecisionEntry, PairInContext, useDecisions } from "./deciding.js";
import { Desk, Remaining } from "./desk.js";
import { PairQueue } from "./pair-queue.js";
import { Alike, PassOn } from "./review-dialogs.js";

const DECISIONS_SHOWN = 6;
// This tab claims the pair in view and the next few, and renews its claim well before that ends.
const HAND = 5;
const RENEWAL_PAUSE = 15000;

const desk = Math.random().toString(36).slice(2);
const filter = new Shared({ source: "", reason: "" });
const named = (pairs) => pairs.map(({ left, right }) => ({ left, right }));

const queue = new PairQueue({
  read: ({ kept, storing, skipped }) => post("review/deal", {
    desk, source: filter.source, reason: filter.reason,
    kept: named([...kept, ...storing]), skipped: named(skipped), more: Math.max(HAND - kept.length, 0),
  }),
  withdraw: ({ decision, referral }) => (decision ? write("undo", { decision, batch: true }) : write("review/withdraw", { referral })).then(() => toast("Your last answer is taken back.")),
});

const leave = () => post("review/leave", { desk }, { keepalive: true }).catch(() => {});

const ofBothClusters = (pair, other) => `${pair.clusters}` === `${other.clusters}`;
const deciding = (action) => ({ store: (shown, { why }) => decide(action, [shown], shown.view, why), settles: ofBothClusters });

const ANSWERS = [
  { key: "m", label: "Merge", kind: "primary", ...deciding("merge") },
  { key: "r", label: "Reject", kind: "danger", ...deciding("reject") },
  { key: "p", label: "Pass on", ask: (props) => html`<${PassOn} ...${props} />` },
  { key: "a", label: "Alike", ask: (props) => html`<${Alike} desk=${desk} skipped=${named(queue.skippedPairs)} ...${props} />` },
];

// The reason is kept with its pair, so it is still there if the pair comes back.
const reason = (pair) => html`<${Why} value=${pair.why ?? ""} set=${(why) => (pair.why = why)} />`;

export function Review({ store }) {
  const { source, reason: chosen } = useShared(filter);
  useLayoutEffect(() => {
    const renewing = setInterval(() => queue.refresh(), RENEWAL_PAUSE);
    addEventListener("pagehide", leave);
    return () => {
      clearInterval(renewing);
      removeEventListener("pagehide", leave);
      inTurn(leave);
    };
  }, []);
  const finished = source || chosen ? "No pair of this kind is waiting." : "The queue is empty. Nothing waits for your review.";
  return html`
    <div class="row apart">
      <div class="row heading"><h1>Review</h1><${Remaining} queue=${queue} /><${Others} /></div>
      <div class="row filter"><${Filter} name="source" /><${Filter} name="reason" /></div>
    </div>
    <div class="with-side">
      <${Desk} queue=${queue} run=${store.run.id} path="pair" answers=${ANSWERS} extra=${reason} finished=${finished}>
        ${(shown, { referral }) => html`${referral && html`<${Referral} ...${referral} />`}<${PairInContext} pair=${shown} linked />`}
      <//>
      <${Latest} user=${store.user} />
    </div>`;
}

function Others() {
  const { others = [] } = useShared(queue).found;
  return others.length > 0 && html`<span class="soft small company"><i class="dot same" />Also here: ${others.join(", ")}</span>`;
}

function Filter({ name }) {
  const counts = { ...useShared(queue).found[`${name}s`] };
  if (filter[name]) counts[filter[name]] ??= 0;
  const choose = ({ target }) => {
    filter.update({ [name]: target.value });
    queue.startOver();
  };
  return html`
    <select aria-label="Filter by ${name}" value=${filter[name]} onChange=${choose}>
      <option value="">Every ${name}</option>
      ${Object.keys(counts).sort().map((one) => html`<option key=${one} value=${one}>${one} (${number(counts[one])})</option>`)}
    </select>`;
}

const Referral = ({ by, to, note, proposed_by: proposer }) => html`
  <p class="notice warning referral">
    ${proposer && html`<b>${proposer}</b> proposes this merge, which a second steward must approve. `}
    ${by !== proposer && html`<b>${by}</b> passed this pair on${to && ` to ${to}`}. `}
    ${note && html`<q>${note}</q>`}
  </p>`;

function Latest({ user }) {
  const { writing } = useShared(liveStore);
  const answer = useDecisions("decisions", {});
  return html`
    <${Card} kind="log" title="Latest decisions" about="Yours are stored at once, as ${user}, and take effect with the next run.">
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
