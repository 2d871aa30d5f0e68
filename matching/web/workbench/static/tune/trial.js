// The right half of Tune: what the draft does to the sample.
import { useState } from "preact/hooks";
import { counted, ends, number, signed } from "../common/format.js";
import { html } from "../common/html.js";
import { failed } from "../common/notices.js";
import { ExplainedPair } from "../common/pair.js";
import { ActionRow, Answer, Card, Chart, Dialog, Empty, Entry, Marked, Pager, RecordId, Table, Tag } from "../common/parts.js";
import { post, useAnswer } from "../common/requests.js";
import { Shared, useShared } from "../common/shared.js";
import { chosen, draft } from "./draft.js";

const VIEWS = {
  clusters: ["Clusters", "No cluster reaches this score."],
  overlapping: ["Overlapping", "No cluster reaches this score."],
  close: ["Close calls", "No pair that stays apart comes near a threshold."],
  unmatched: ["Unmatched", "Every record of the sample is matched."],
  changes: ["Changes", "The last edit joins no linked pair, and parts none."],
};
const CHANGES = { changes: "Both", gained: "Gained", lost: "Lost" };
const tabOf = (view) => (view in CHANGES ? "changes" : view);

const sample = new Shared({ drawing: false, drawn: 0 });
const choose = (changes) => chosen.update({ page: 0, group: null, ...changes });

async function reload(options) {
  sample.update({ drawing: true });
  await post("sample", options).catch(failed("The sample was not reloaded."));
  sample.update({ drawing: false, drawn: sample.drawn + 1 });
  choose({});
}

export function Trial({ rule }) {
  const { drawing, drawn } = useShared(sample);
  const [pair, setPair] = useState(null);
  const { view, alone, least, page, group, members } = chosen;
  const tried = { revision: draft.stored.revision, rule, alone };
  const paused = drawing || draft.steps.length > 0;
  const trial = useAnswer("trial", { ...tried, view, least, page, group, members }, { version: drawn, paused });
  const outdated = trial.error?.outdated;
  return html`
    <div class="stack trial">
      ${trial.data && html`<${SampleBar} ...${trial.data} rule=${rule} drawing=${drawing} />`}
      <${Answer} of=${{ ...trial, loading: trial.loading || paused }} waiting="Drawing a sample…">${(found) => (found.stale ? html`<${Stale} drawing=${drawing} />` : html`
        <${Figures} now=${found.figures} before=${found.before} />
        <div class="columns">${found.scores.map((one) => html`<${Scores} key=${one.rule} scores=${one} />`)}</div>
        ${rule === null && html`<${Passes} passes=${found.passes} />`}
        <${Listing} trial=${found} open=${setPair} />`)}
      <//>
      ${outdated && !draft.error && html`<p><button onClick=${() => draft.discard()}>Show the present draft</button></p>`}
      ${pair && html`<${TriedPair} asked=${{ ...tried, ...ends(pair) }} close=${() => setPair(null)} />`}
    </div>`;
}

const SampleBar = ({ size, sizes, population, rule, drawing }) => html`
  <div class="row apart">
    <div class="segments" hidden=${rule === null}>
      ${[["This rule alone", true], ["All rules", false]].map(([label, alone]) => html`<button aria-pressed=${chosen.alone === alone} onClick=${() => choose({ alone })}>${label}</button>`)}
    </div>
    <div class="row small soft sample">
      Sample of
      <select aria-label="Sample size" value=${size} disabled=${drawing} onChange=${({ target }) => reload({ size: Number(target.value) })}>
        ${sizes.map((one) => html`<option key=${one} value=${one}>${number(one)}</option>`)}
      </select>
      from ${number(population)} records
      <button disabled=${drawing} onClick=${() => reload({ fresh: true })}>Reload sample</button>
    </div>
  </div>`;

const Stale = ({ drawing }) => html`
  <div class="card empty stack">
    <p>The draft reads values that this sample does not hold: a field, a part, a frequency or a window has changed.</p>
    <p><button class="primary" disabled=${drawing} onClick=${() => reload({})}>Reload with the new mapping</button></p>
  </div>`;

function Figures({ now, before }) {
  const figure = (name, key, note) => html`
    <div class="card figure" data-figure=${key}>
      <div class="name">${name}</div>
      <div class="value">
        <span>${number(now[key])}</span>
        ${before && before[key] !== now[key] && html` <span class="change" title="${number(before[key])} before the last edit">${signed(now[key] - before[key])}</span>`}
      </div>
      <div class="note">${note}</div>
    </div>`;
  const share = (count) => `${number(Math.round((1000 * count) / (now.records || 1)) / 10)}% of the sample`;
  return html`
    <div class="figures">
      ${figure("Matched", "matched", share(now.matched))}
      ${figure("Unmatched", "unmatched", share(now.unmatched))}
      ${figure("Clusters", "clusters", now.clusters ? `${now.least} to ${number(now.greatest)}, mean ${number(now.mean)}` : "none")}
      ${figure("To review", "review", `of ${counted(now.pairs, "pair")} scored`)}
    </div>`;
}

const Scores = ({ scores }) => html`
  <${Card} title="Scores of ${scores.rule}" about="Pairs by score, on a square-root scale, down to a little under the lowest threshold.">
    ${scores.counts.length ? html`<${Chart} of=${scores} draw=${(one) => charts.scores(one, 150)} />` : html`<${Empty}>No pair comes near a threshold.<//>`}
  <//>`;

const Passes = ({ passes }) => html`
  <details class="card passes">
    <summary><h2>Passes</h2><span class="soft">what each scores and finds that no earlier one does</span></summary>
    <${Table} headings=${["Pass", ["Pairs scored", "number"], ["Merges", "number"]]}><tbody>
      ${passes.map((one) => html`<tr><td>${one.name}</td><td class="number">${number(one.pairs)}</td><td class="number">${number(one.merges)}</td></tr>`)}
    </tbody><//>
  </details>`;

function Listing({ trial: { view, page, pageSize, counts, columns, groups, before }, open }) {
  const scored = view !== "unmatched";
  const nothing = tabOf(view) === "changes" && !before ? "Edit the draft to see which pairs it gains and loses." : VIEWS[view]?.[1] ?? `No pair is ${view}.`;
  return html`
    <section class="card records">
      <div class="toolbar row apart">
        <div class="tabs" role="tablist">${Object.entries(VIEWS).map(([name, [label]]) => html`
          <button role="tab" aria-selected=${name === tabOf(chosen.view)} onClick=${() => choose({ view: name })}>${label}<span class="count">${number(counts[name])}</span></button>`)}
        </div>
        ${scored && html`<label class="row small soft">Least score<${Entry} class="amount" type="number" placeholder="any" value=${chosen.least} commit=${(least) => choose({ least })} /></label>`}
      </div>
      ${view in CHANGES && counts.changes > 0 && html`
        <div class="toolbar row filters"><div class="segments">${Object.entries(CHANGES).map(([name, label]) => html`
          <button aria-pressed=${name === chosen.view} onClick=${() => choose({ view: name })}>${label}<span class="count">${number(counts[name])}</span></button>`)}
        </div></div>`}
      ${groups.length ? html`
        <${Table} headings=${["Record", ...(scored ? ["Score"] : []), ...columns]}>
          ${groups.map((group) => html`<${Group} ...${group} scored=${scored} width=${columns.length + 2} open=${open} />`)}
        <//>` : html`<${Empty}>${page ? "The list no longer reaches this page." : nothing}<//>`}
      <${Pager} page=${page} size=${pageSize} total=${counts[view]} go=${(next) => choose({ page: next })} />
    </section>`;
}

function Group({ kind, title, size, position: group, page, pageSize, records, scored, width, open }) {
  const openLink = ({ linkedTo, record }) => open({ left: linkedTo, right: record });
  return html`
    <tbody class="group">
      ${title && html`<tr><td colspan=${width}><${Tag} kind=${kind}>${title}<//></td></tr>`}
      ${records.map((one, position) => html`
        <${ActionRow} open=${scored && (() => openLink(position ? one : records[1]))}>
          <td><${RecordId} record=${one.record} /></td>
          ${scored && html`<td class="score">${position ? number(one.score) : !title && html`<span class="faint">pivot</span>`}</td>`}
          ${one.cells.map((cell) => html`<td><${Marked} pieces=${cell} /></td>`)}
        <//>`)}
      ${size > records.length && html`
        <tr><td class="members" colspan=${width}><${Pager} page=${page} size=${pageSize} total=${size - 1} noun="members" go=${(members) => chosen.update({ group, members })} /></td></tr>`}
    </tbody>`;
}

const TriedPair = ({ asked, close }) => html`
  <${Dialog} title="Pair" close=${close}>
    <${Answer} of=${useAnswer("trial/pair", asked)} waiting="Comparing…">${(pair) => html`<${ExplainedPair} pair=${pair} />`}<//>
  <//>`;
