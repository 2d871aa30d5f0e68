// Label: answer drawn pairs by keyboard, to teach the learner or to measure the run.
import { useState } from "preact/hooks";
import { counted, number } from "../common/format.js";
import { html } from "../common/html.js";
import { failed, toast, warn } from "../common/notices.js";
import { ExplainedPair, Values } from "../common/pair.js";
import { Answer, Card } from "../common/parts.js";
import { get, useAnswer } from "../common/requests.js";
import { Shared, useShared } from "../common/shared.js";
import { liveStore, may, write } from "../common/store.js";
import { chosen, draft } from "../tune/draft.js";
import { Desk, Remaining } from "./desk.js";
import { PairQueue } from "./pair-queue.js";

const labelling = new Shared({ drawing: false, counts: {} });

/** Every read of a queue and every write of a label says how many labels the store has. */
function keepCounts(answer) {
  labelling.update({ counts: answer.labels });
  return answer;
}

const give = (label, { run, left, right }) => write("labels/label", { run, left, right, label }).then(keepCounts);

const queueFor = (purpose) => new PairQueue({
  read: ({ skipped }) => get("labels", { purpose, skipped: skipped.length }).then(keepCounts),
  withdraw: ({ run }, pair) => give(null, { ...pair, run }),
});

const PURPOSES = {
  learning: {
    name: "To learn", size: 50, path: "pair", queue: queueFor("learning"),
    about: "Label the pairs that would teach most, then learn the policy again.",
    show: (pair) => html`<${ExplainedPair} pair=${pair} linked />`,
  },
  audit: {
    name: "To audit", size: 300, path: "labels/blind-pair", queue: queueFor("audit"),
    about: "Label pairs drawn at random, to measure precision and recall. Their scores are hidden, so that they cannot sway you.",
    show: (pair) => html`<${Values} pair=${pair} />`,
  },
};

const ANSWERS = [
  { key: "y", label: "Match", kind: "primary", store: (shown) => give("match", shown) },
  { key: "n", label: "Different", kind: "danger", store: (shown) => give("different", shown) },
  { key: "?", label: "Unsure", store: (shown) => give("unsure", shown) },
];

export function Label({ store, params }) {
  useShared(labelling);
  const purpose = params.purpose === "audit" ? "audit" : "learning";
  const { about, path, queue, show } = PURPOSES[purpose];
  const { drawn, sample } = useShared(queue).found;
  const draw = html`<${Draw} key=${sample} purpose=${purpose} run=${store.run.id} drawn=${drawn} />`;
  const finished = html`<p>${drawn ? "Every pair of this sample has its label." : about}</p>${draw}`;
  return html`
    <div class="row apart">
      <div class="row heading"><h1>Label</h1>${drawn > 0 && html`<${Remaining} queue=${queue} />`}</div>
      <div class="segments">${Object.entries(PURPOSES).map(([one, { name }]) => html`
        <button aria-pressed=${one === purpose} onClick=${() => (location.hash = `label?purpose=${one}`)}>${name}</button>`)}
      </div>
    </div>
    <div class="with-side" key=${purpose}>
      <${Desk} queue=${queue} run=${store.run.id} path=${path} answers=${ANSWERS} finished=${finished}>${show}<//>
      <div class="stack">
        ${purpose === "audit" ? html`<${Audit} key=${sample} queue=${queue} />` : html`<${Learning} queue=${queue} />`}
        ${queue.total > 0 && html`<details class="card"><summary>Draw another sample</summary><div class="body">${draw}</div></details>`}
      </div>
    </div>`;
}

function Draw({ purpose, run, drawn }) {
  const { size: usual, queue } = PURPOSES[purpose];
  // A larger audit of the same run holds the smaller one, whose labels then count again.
  const grows = purpose === "audit" && drawn > 0;
  const [size, setSize] = useState(grows ? 2 * drawn : usual);
  async function draw(event) {
    event.preventDefault();
    labelling.update({ drawing: true });
    await write("labels/draw", { run, purpose, size }).then(() => queue.refresh(true), failed("No pairs were drawn."));
    labelling.update({ drawing: false });
  }
  return html`
    <form class="row draw" onSubmit=${draw}>
      <input class="amount" type="number" min="1" required aria-label="Pairs to draw" value=${size} onInput=${({ target }) => setSize(target.value)} />
      ${grows && html`<span class="small soft">in all</span>`}
      <button disabled=${labelling.drawing} class=${!queue.total && "primary"}>${labelling.drawing ? "Drawing…" : "Draw pairs"}</button>
    </form>`;
}

function Progress({ queue: { total, storing, found: { drawn } } }) {
  return drawn > 0 && html`
    <div>
      <div class="meter"><i style="width: ${(100 * (drawn - total)) / drawn}%" /></div>
      <span class="small soft">${number(drawn - total)} of ${counted(drawn, "pair")} labelled</span>
      ${storing > 0 && html`<p class="small soft">Storing ${counted(storing, "label")}…</p>`}
    </div>`;
}

function Learning({ queue }) {
  const { writing } = useShared(liveStore);
  const labels = Object.entries(labelling.counts).sort();
  return html`
    <${Card} title="Learning" about="Labels are kept in the store. They teach the learner, and bind no run.">
      <div class="body stack">
        <${Progress} queue=${queue} />
        <p class="small">${labels.length ? `In the store: ${labels.map(([label, count]) => `${number(count)} ${label}`).join(", ")}.` : "The store has no labels yet."}</p>
        <button class="primary" disabled=${writing > 0 || !labels.length || !may("policy")} onClick=${learnAgain}>Learn again</button>
        <p class="small soft">The new policy opens as a draft in Tune, with the pairs that it gains and loses. Nothing is published.${!may("policy") && " This needs the role “policy”."}</p>
      </div>
    <//>`;
}

async function learnAgain() {
  location.hash = "tune";
  if (!draft.stored) await draft.refresh();
  if (!draft.stored || draft.isLearning) return;
  draft.send("learn", {}, ({ changed }) => {
    if (!changed) return warn("Learning again gives the policy that the draft already holds.");
    chosen.update({ rule: null, view: "changes", least: "", page: 0 });
    toast("The draft is now the learned policy. Restore previous brings the old one back.");
  });
}

/** The estimate waits until the sample is done or it is asked for, as it could sway the labels too. */
function Audit({ queue }) {
  const [asked, ask] = useState(false);
  const begun = queue.found.drawn > 0;
  return html`
    <${Card} title="Audit" about="Answer every pair. To skip the hard ones would flatter the result.">
      <div class="body stack">
        <${Progress} queue=${queue} />
        ${begun && (asked || !queue.total ? html`<${Estimate} />` : html`<button onClick=${() => ask(true)}>Show the estimate so far</button>`)}
      </div>
    <//>`;
}

function Estimate() {
  const { writes, writing } = useShared(liveStore);
  const percent = (share) => `${number(Math.round(1000 * share) / 10)}%`;
  const figure = (name, value, interval) => value != null && html`
    <div class="figure" data-figure=${name.toLowerCase()}>
      <div class="name">${name}</div><div class="value">${percent(value)}</div><div class="note">${interval.map(percent).join(" to ")}</div>
    </div>`;
  return html`
    <${Answer} of=${useAnswer("labels/audit", {}, { version: writes, paused: writing > 0 })} waiting="Estimating…">${({ audit }) => (audit ? html`
      <div class="estimate">
        ${figure("Precision", audit.pairwise.precision, audit.pairwise.precision_interval)}
        ${figure("Recall", audit.pairwise.recall, audit.pairwise.recall_interval)}
      </div>
      <p class="small soft">Of the pairs of run ${audit.run_id}, with 95% intervals. ${audit.labels_to_halve > 0 && `About ${number(audit.labels_to_halve)} more labels would halve that of precision.`}</p>
      ${audit.notes.map((note) => html`<p class="small soft">${note}</p>`)}` : html`<p class="small soft">There are too few labels for an estimate yet.</p>`)}
    <//>`;
}
