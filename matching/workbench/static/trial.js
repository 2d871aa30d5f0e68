// The right half of Tune: what the draft does to the sample.
import { actionRow, button, card, counted, empty, get, h, keyOf, marked, nameOf, number, pager, post, show, signed, table, tag } from "./page.js";
import { openPair } from "./pair.js";

const VIEWS = {
  clusters: ["Clusters", "No cluster reaches this score."],
  overlapping: ["Overlapping", "No cluster reaches this score."],
  close: ["Close calls", "No pair that stays apart comes near a threshold."],
  unmatched: ["Unmatched", "Every record of the sample is matched."],
  changes: ["Changes", "The same pairs merge as with the previous version."],
};
const chosen = { view: "clusters", alone: true, least: "", page: 0 };

/** `refresh(rule)` tries the draft again; `onTrial` hears each answer. */
export function trialPanel(onTrial) {
  const element = h(".stack.trial", h(".card", empty("Drawing a sample…")));
  let rule = null;

  function refresh(changes = {}, first = Promise.resolve()) {
    Object.assign(chosen, { page: 0 }, changes);
    return show(element, first.then(() => get("trial", { rule, ...chosen })), (trial) => {
      onTrial(trial);
      return [sampleBar(trial), trial.stale ? stale() : [figures(trial), scores(trial), listing(trial)]];
    });
  }

  const reload = (options) => refresh({}, post("sample", options));

  function sampleBar({ size, population }) {
    const sizes = [...new Set([1000, 5000, 20000, 50000].filter((one) => one < population).concat(size))].sort((a, b) => a - b);
    return h(".row.apart",
      h(".row",
        rule !== null && h(".segments", [["This rule alone", true], ["All rules", false]].map(([label, alone]) => button(label, () => refresh({ alone }), "", { "aria-pressed": chosen.alone === alone })))),
      h(".row.small.soft", "Sample of",
        h("select", { value: size, "aria-label": "Sample size", onchange: ({ target }) => reload({ size: Number(target.value) }) }, sizes.map((one) => h("option", { value: one }, number(one)))),
        `from ${number(population)} records`, button("Reload sample", () => reload({ fresh: true }))));
  }

  function stale() {
    return h(".card", h(".empty.stack", h("p", "The draft reads values that this sample does not hold: a field, a part, a frequency or a window has changed."),
      h("p", button("Reload with the new mapping", () => reload({}), "primary"))));
  }

  function listing(trial) {
    const tabs = Object.entries(VIEWS).map(([view, [label]]) => button([label, h("span.count", number(trial.counts[view]))], () => refresh({ view }), "", { role: "tab", "aria-selected": view === chosen.view }));
    const least = h("input.amount", { type: "number", value: chosen.least, placeholder: "any", onchange: () => refresh({ least: least.value }) });
    const scored = chosen.view !== "unmatched";
    const nothing = chosen.view === "changes" && !trial.before ? "Edit the rule to see which pairs it gains and loses." : VIEWS[chosen.view][1];
    return h("section.card.records",
      h(".toolbar.row.apart", h(".tabs", { role: "tablist" }, tabs), scored && h("label.row.small.soft", "Least score", least)),
      trial.groups.length ? table(["Record", scored && h("th", { title: "In a cluster, the score of the record's best link" }, "Score"), ...trial.columns].filter(Boolean), trial.groups.map((one) => group(one, scored, trial.columns.length))) : empty(nothing),
      pager(chosen.page, trial.pageSize, trial.counts[chosen.view], (page) => refresh({ page })));
  }

  function group({ kind, title, size, records }, scored, width) {
    const [pivot] = records;
    const compare = (other) => openPair(get("trial/pair", { rule, alone: chosen.alone, left: keyOf(pivot.record), right: keyOf(other.record) }));
    const rows = records.map((one, position) => {
      const cells = [h("td", nameOf(one.record)), scored && h("td.score", position ? number(one.score) : h("span.faint", title ? "" : "pivot")), one.cells.map((cell) => h("td", marked(cell)))];
      return scored ? actionRow(() => compare(position ? one : records[1]), cells) : h("tr", cells);
    });
    const note = (content) => h("tr", h("td", { colSpan: width + 2 }, content));
    return h("tbody.group", title && note(tag(kind, title)), rows, size > records.length && note(h("span.soft", `and ${counted(size - records.length, "more record")}`)));
  }

  return { element, refresh: (name) => ((rule = name), refresh()) };
}

function figures({ figures: now, before }) {
  const figure = (name, key, note) => h(".card.figure", { "data-figure": key }, h(".name", name),
    h(".value", h("span", number(now[key])), before && before[key] !== now[key] && h("span.change", { title: `${number(before[key])} with the previous version` }, ` ${signed(now[key] - before[key])}`)),
    h(".note", note));
  const share = (count) => `${number(Math.round((1000 * count) / (now.records || 1)) / 10)}% of the sample`;
  return h(".figures",
    figure("Matched", "matched", share(now.matched)),
    figure("Unmatched", "unmatched", share(now.unmatched)),
    figure("Clusters", "clusters", now.clusters ? `${now.least} to ${number(now.greatest)}, mean ${number(now.mean)}` : "none"),
    figure("To review", "review", `of ${counted(now.pairs, "pair")} scored`));
}

function scores(trial) {
  const about = trial.scores.length === 1 && "Pairs by score, on a square-root scale, down to a little under the lowest threshold.";
  return h(".columns", trial.scores.map((one) => card(`Scores of ${one.rule}`, about,
    one.counts.length ? h(".body", charts.scores(one, 150)) : empty("No pair comes near a threshold."))));
}
