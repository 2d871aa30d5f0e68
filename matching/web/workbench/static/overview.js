// Overview: the last night, the queue and the stewards, at a glance.
import { counted, moment, number } from "./common/format.js";
import { html } from "./common/html.js";
import { Answer, Card, Empty, Figure, Table } from "./common/parts.js";
import { query } from "./common/requests.js";
import { may } from "./common/store.js";
import { useDecisions } from "./steward/deciding.js";

const DAY = 24 * 60 * 60 * 1000;
// A share that is always smaller is drawn flat, so that noise looks small.
const MIN_SHARE_DRAWN = 0.05;

export const Overview = () => html`
  <h1>Overview</h1>
  <${Answer} of=${useDecisions("overview", {})}>${({ stop, night, keys, queue, stewards, trends }) => html`
    ${stop && html`<${Stop} ...${stop} />`}
    <div class="figures">
      <${Figure} name="Last input" value="Run ${night.run_id}" note=${moment(night.finished_at)} />
      <${Figure} name="Records added" value=${number(night.changes.added ?? 0)} note="${number(night.changes.updated ?? 0)} updated, ${number(night.changes.deleted ?? 0)} deleted" />
      <${Figure} name="Golden records" value=${number(keys)} note="one for each customer" />
      <${Figure} name="To review" value=${number(queue.size)} href=${may("decide") && "#review"} note="${number(queue.passedOn)} passed on, ${number(queue.toApprove)} to approve" />
      <${Figure} name="Longest wait" value=${queue.since ? age(queue.since) : "–"} note=${queue.since ? `since ${moment(queue.since)}` : "no pair of a run is waiting"} />
    </div>
    ${night.alarms.map((alarm) => html`<p class="notice warning"><b>Accepted in spite of a check.</b> ${alarm}</p>`)}
    ${night.warnings.map((warning) => html`<p class="notice warning">${warning}</p>`)}
    <div class="columns top-aligned"><${Trends} trends=${trends} /><${Stewards} stewards=${stewards} /></div>`}
  <//>`;

function age(since) {
  const days = Math.floor((Date.now() - new Date(since)) / DAY);
  return days > 0 ? counted(days, "day") : "Under a day";
}

const Stop = ({ time, after_run: run, alarms, examples }) => html`
  <${Card} kind="stopped" title="The checks stopped the last input" about="On ${moment(time)}. Nothing of it was published, so the records are still as in run ${run}.">
    ${alarms.map((alarm) => html`<p class="notice problem">${alarm}</p>`)}
    ${examples.length > 0 && html`
      <${Table} headings=${["It would have", "For example", "Detail"]}><tbody>${examples.map(({ change, subject, detail }) => html`
        <tr>
          <td class="whole">${change}</td>
          <td class="record">${change === "added" ? subject : html`<a href="#look?${query({ q: subject })}">${subject}</a>`}</td>
          <td class="soft">${detail}</td>
        </tr>`)}
      </tbody><//>`}
    <p class="pager small soft"><span>Whoever runs the job should mend the feed, or run it once with <code>--accept</code> if the change is right.</span></p>
  <//>`;

const Stewards = ({ stewards }) => html`
  <${Card} kind="stewards" title="Stewards" about="Decisions made or approved, less those that were undone.">
    ${stewards.length ? html`
      <${Table} headings=${["Steward", ...["24 hours", "7 days", "In all", "Undone"].map((one) => [one, "number"])]}><tbody>${stewards.map((one) => html`
        <tr>
          <td><i class="dot ${one.atWork ? "same" : ""}" role="img" aria-label=${one.atWork ? "in Review now" : "away"} title=${one.atWork ? "In Review now" : null} />${one.name}</td>
          ${[one.day, one.week, one.all, one.undone].map((count) => html`<td class="number">${number(count ?? 0)}</td>`)}
        </tr>`)}
      </tbody><//>` : html`<${Empty}>Nobody has decided anything yet.<//>`}
  <//>`;

const Trends = ({ trends }) => html`
  <${Card} kind="trends" title="The checks' figures over time" about="Of the last 60 runs. A slow drift, which no single night stops, shows here.">
    ${[...d3.group(trends, (one) => one.source)].map(([source, own]) => html`
      <details open=${!source}>
        <summary><h3>${source ? `Source ${source}` : "The whole store"}</h3></summary>
        <${Table} headings=${["Figure", ["First", "number"], "Trend", ["Latest", "number"]]}><tbody>${own.map((one) => html`
          <tr>
            <td>${one.field && html`<b>${one.field}</b> `}${one.figure}</td><td class="number soft">${one.shown[0]}</td>
            <td><${Line} ...${one} /></td><td class="number">${one.shown[1]}</td>
          </tr>`)}
        </tbody><//>
      </details>`)}
  <//>`;

function Line({ values }) {
  const points = Object.entries(values).map(([run, value]) => [Number(run), value]);
  const runs = d3.extent(points, ([run]) => run);
  const x = d3.scaleLinear(runs, [3, 97]);
  const y = d3.scaleLinear([0, Math.max(MIN_SHARE_DRAWN, d3.max(points, ([, value]) => value))], [21, 3]);
  const placed = points.map(([run, value]) => [x(run), y(value)]);
  return html`
    <svg class="line-chart" viewBox="0 0 100 24" role="img" aria-label="runs ${runs.join(" to ")}">
      <polyline points=${placed.join(" ")} /><circle r="2.5" cx=${placed.at(-1)[0]} cy=${placed.at(-1)[1]} />
    </svg>`;
}
