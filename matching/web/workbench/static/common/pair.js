// Two records side by side, and the working of every rule.
import { lookAt, number, signed } from "./format.js";
import { html } from "./html.js";
import { Card, Marked, RecordId, Table, Tag } from "./parts.js";

export const ExplainedPair = ({ pair, linked, caution, children }) => html`
  ${pair.warnings.map((message) => html`<p class="notice warning">${message}</p>`)}
  <p class="notice verdict">${pair.verdict}${pair.clustering && ` ${pair.clustering}`}</p>
  ${caution && html`<p class="notice warning caution">${caution}</p>`}
  <${Values} pair=${pair} linked=${linked} />
  ${children}
  ${pair.rules.toSorted((one, other) => (other.rule === pair.best) - (one.rule === pair.best)).map((rule, position) => html`<${Rule} rule=${rule} open=${!position} />`)}
  ${pair.chain.length > 1 && html`<${Chain} links=${pair.chain} />`}
  <${Windows} passes=${pair.windows} />`;

/** With `linked`, each record's id leads to its cluster. */
export function Values({ pair, linked }) {
  const heading = (record, size) => html`<span>
    ${linked ? html`<a href=${lookAt(record)}><${RecordId} record=${record} /></a>` : html`<${RecordId} record=${record} />`}
    ${size > 1 && !pair.together && html` <${Tag} kind="accent">cluster of ${number(size)}<//>`}
  </span>`;
  return html`
    <div class="card values">
      <${Table} headings=${["Field", heading(pair.left, pair.sizes?.[0]), heading(pair.right, pair.sizes?.[1])]}>
        <tbody>${pair.fields.map(fieldRow)}</tbody>
        <tbody class="others" title="Columns that the policy does not read">${pair.others.map(fieldRow)}</tbody>
      <//>
    </div>`;
}

function fieldRow({ field, left, right }) {
  const agreement = left.standard && right.standard ? (left.standard === right.standard ? "same" : "differs") : "blank";
  return html`<tr><td class="soft"><i class="dot ${agreement}" role="img" aria-label=${agreement} title=${agreement} />${field}</td><${Value} ...${left} /><${Value} ...${right} /></tr>`;
}

function Value({ pieces, standard, state }) {
  if (!pieces.length) return html`<td class="faint">–</td>`;
  return html`
    <td title=${standard && `Standardized: ${standard}`}>
      <${Marked} pieces=${pieces} />${state !== "valid" && html` <${Tag} kind=${state} />`}
    </td>`;
}

function Rule({ rule, open }) {
  const widest = Math.max(1e-9, ...[...rule.comparisons, ...rule.adjustments].map((one) => Math.max(Math.abs(one.points), one.full_points ?? 0)));
  const bar = (points, full) => {
    const width = (amount) => `width: ${(50 * Math.abs(amount)) / widest}%`;
    return html`<div class="points"><i class="full" style=${width(Math.max(full, 0))} /><i class=${points < 0 ? "minus" : "plus"} style=${width(points)} /></div>`;
  };
  return html`
    <details class="card rule" open=${open}>
      <summary>
        <h2>${rule.rule}</h2>
        <${Tag} kind=${rule.reached?.action}>${rule.off ? `off: ${rule.off}` : rule.reached?.name ?? "no match"}<//>
        <b class="total">${!rule.off && number(rule.score)}</b>
      </summary>
      <${Table} headings=${["Field", "Using", ["Note", "wide unseen"], ["Similarity", "number"], ["Points", "number"], ["Share of the points", "wide unseen"]]}><tbody>
        ${rule.comparisons.map((one) => html`
          <tr>
            <td>${one.field}</td><td class="soft">${one.using}</td><td class="soft wide">${one.note}</td><td class="number">${number(one.similarity)}</td>
            <td class="number">${one.required ? html`<span class="soft">required</span>` : one.points === null ? "–" : signed(one.points)}</td>
            <td class="wide">${!one.required && bar(one.points, one.full_points)}</td>
          </tr>`)}
        ${rule.adjustments.map((one) => html`
          <tr><td colspan="2">${one.reason}</td><td class="wide" /><td /><td class="number">${signed(one.points)}</td><td class="wide">${bar(one.points, 0)}</td></tr>`)}
      </tbody><//>
      <div class="thresholds row small soft">
        ${rule.thresholds.map((one) => html`<span><i class="dot ${rule.score !== null && rule.score >= one.at ? "same" : "blank"}" />${one.name} from ${number(one.at)}</span>`)}
      </div>
    </details>`;
}

const Chain = ({ links }) => html`
  <${Card} title="Chain of links">
    <${Table} headings=${["From", "To", "Rule", ["Score", "number"]]}><tbody>${links.map((link) => html`
      <tr>
        <td><${RecordId} record=${link.left} /></td><td><${RecordId} record=${link.right} /></td>
        <td>${link.rule ?? link.reason}</td><td class="number">${number(link.score)}</td>
      </tr>`)}
    </tbody><//>
  <//>`;

function Windows({ passes }) {
  const shared = passes.filter((one) => one.shared.length).length;
  return html`
    <details class="card windows" open=${!shared}>
      <summary><h2>Windows</h2><span class="soft">shared in ${shared} of ${passes.length} passes</span></summary>
      <div class="scroll"><table><tbody>${passes.map((one) => html`
        <tr>
          <td class="soft whole"><i class="dot ${one.shared.length ? "same" : "blank"}" />${one.name}</td>
          <td>${one.why_not ? html`<span class="soft">${one.why_not}</span>` : html`<code>${one.shared.join(", ")}</code>`}</td>
        </tr>`)}
      </tbody></table></div>
    </details>`;
}
