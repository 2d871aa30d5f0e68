// Two records side by side, and the working of every rule.
import { h, marked, nameOf, number, openDialog, query, show, signed, table, tag } from "./page.js";

export function openPair(answer) {
  const holder = h(".stack", h("p.empty", "Comparing…"));
  openDialog("Pair", holder);
  show(holder, answer, (pair) => [verdict(pair), h(".card", values(pair)), working(pair)]);
}

export const verdict = (pair) => h("p.notice.verdict", pair.verdict);

export function values(pair, linked = false) {
  const heading = (record) => h("th", linked ? h("a", { href: `#look?${query({ source: record[0], id: record[1] })}` }, nameOf(record)) : nameOf(record));
  const row = ({ field, left, right }) => {
    const agreement = left.standard && right.standard ? (left.standard === right.standard ? "same" : "differs") : "blank";
    return h("tr", h("td.soft", h(`i.dot.${agreement}`, { title: agreement }), field), value(left), value(right));
  };
  return h(".values", table(["Field", heading(pair.left), heading(pair.right)],
    h("tbody", pair.fields.map(row)), h("tbody.others", { title: "Columns that the policy does not read" }, pair.others.map(row))));
}

function value({ pieces, standard, state }) {
  if (!pieces.length) return h("td.faint", "–");
  return h("td", { title: standard ? `Standardized: ${standard}` : "" }, marked(pieces), state !== "valid" && [" ", tag(state === "invalid" ? "cut" : "", state)]);
}

export function working(pair) {
  return [
    pair.rules.toSorted((one, other) => (other.rule === pair.best) - (one.rule === pair.best))
      .map((rule, position) => ruleCard(rule, position === 0)),
    pair.chain.length > 1 && h(".card", h("header", h("h2", "Chain of links")), table(["From", "To", "Rule", h("th.number", "Score")], h("tbody",
      pair.chain.map((link) => h("tr", h("td", nameOf(link.left)), h("td", nameOf(link.right)), h("td", link.rule ?? link.reason), h("td.number", number(link.score))))))),
    h("details.card", { open: !pair.windows.some((one) => one.shared.length) },
      h("summary", h("h2", "Windows"), h("span.soft", `shared in ${pair.windows.filter((one) => one.shared.length).length} of ${pair.windows.length} passes`)),
      h(".scroll", h("table", h("tbody", pair.windows.map((one) => h("tr",
        h("td.soft", h(`i.dot.${one.shared.length ? "same" : "blank"}`), one.name),
        h("td", one.why_not ? h("span.soft", one.why_not) : h("code", one.shared.join(", "))))))))),
  ];
}

function ruleCard(rule, open) {
  const outcome = rule.off ? tag("", `off: ${rule.off}`) : rule.reached ? tag(rule.reached.action, rule.reached.name) : tag("", "no match");
  const widest = Math.max(1e-9, ...[...rule.comparisons, ...rule.adjustments].map((one) => Math.max(Math.abs(one.points), one.full_points ?? 0)));
  const rows = [
    rule.comparisons.map((one) => h("tr",
      h("td", one.field), h("td.soft", one.using), h("td.soft.wide", one.note), h("td.number", number(one.similarity)),
      h("td.number", one.required ? h("span.soft", "required") : one.points === null ? "–" : signed(one.points)),
      h("td.wide", !one.required && pointsBar(one.points, one.full_points, widest)))),
    rule.adjustments.map((one) => h("tr",
      h("td", { colSpan: 2 }, one.reason), h("td.wide"), h("td"), h("td.number", signed(one.points)), h("td.wide", pointsBar(one.points, 0, widest)))),
  ];
  const thresholds = rule.thresholds.map((one) => h("span", h(`i.dot.${rule.score !== null && rule.score >= one.at ? "same" : "blank"}`), `${one.name} from ${number(one.at)}`));
  return h("details.card.rule", { open },
    h("summary", h("h2", rule.rule), outcome, h("b.total", rule.off ? "" : number(rule.score))),
    table(["Field", "Using", h("th.wide"), h("th.number", "Similarity"), h("th.number", "Points"), h("th.wide")], h("tbody", rows)),
    h(".thresholds.row.small.soft", thresholds));
}

function pointsBar(points, full, widest) {
  const share = (amount) => `${(50 * Math.abs(amount)) / widest}%`;
  return h(".points", h("i.full", { style: `width:${share(Math.max(full, 0))}` }), h(points < 0 ? "i.minus" : "i.plus", { style: `width:${share(points)}` }));
}
