// A rule as a form. Every value is text, as in the policy file; the server judges it.
import { useState } from "preact/hooks";
import { number } from "../common/format.js";
import { html } from "../common/html.js";
import { once } from "../common/keys.js";
import { Entry, Problem } from "../common/parts.js";
import { draft } from "./draft.js";

const SHOWN_APART = ["field", "part", "using", "weight", "required", "levels", "weights"];
// The options of every comparator, each with the value that it starts with.
const OPTIONS = { floor: "0.6", one_blank: "0.5", both_blank: "1", term_frequency: "1", swap: "" };

// A draft may hold anything where a list or a mapping belongs.
const list = (value) => (Array.isArray(value) ? value : []);
export const mapping = (value) => (value?.constructor === Object ? value : {});
const isTrue = (value) => /^(true|yes|on|y|t|1)$/i.test(value ?? "");
const labelOf = (reference) => (reference?.part ? `${reference.field}.${reference.part}` : String(reference?.field ?? reference));

export function RuleForm({ name }) {
  const rule = mapping(draft.data.rules[name]);
  const path = ["rules", name];
  const [thresholds, comparisons, limits, reductions] = ["thresholds", "compare", "limits", "reduce"].map((key) => list(rule[key]).map(mapping));
  const append = (key, item) => once(() => draft.edit(Array.isArray(rule[key]) ? [[...path, key, rule[key].length], item] : [[...path, key], [item]]));
  const fields = Object.keys(draft.stored.parts);
  const unused = fields.find((field) => !comparisons.some((one) => one.field === field)) ?? fields[0];
  const lowest = Math.min(...thresholds.map((one) => Number(one.at)));
  const most = d3.sum(comparisons, weightOf) + d3.sum(comparisons, rarityPointsOf);
  return html`
    <div class="section">
      <h3>Thresholds</h3>
      ${thresholds.map((one, n) => html`<${Threshold} path=${[...path, "thresholds", n]} threshold=${one} most=${most} />`)}
      <button class="quiet" onClick=${append("thresholds", { at: String(Number.isFinite(lowest) ? lowest - 5 : 80), action: "notify" })}>+ Threshold</button>
    </div>
    <div class="section">
      <div class="row apart">
        <h3>Comparisons</h3>
        <div class="row">
          <span class="weights small soft">${rule.scoring === "points" ? `up to ${number(most)}` : `weights total ${number(d3.sum(comparisons, weightOf))}`}</span>
          <${Choice} label="Scoring" choices=${["percent", "points"]} value=${rule.scoring ?? "percent"} path=${[...path, "scoring"]} />
        </div>
      </div>
      ${comparisons.map((one, n) => html`<${Comparison} path=${[...path, "compare", n]} comparison=${one} />`)}
      <button class="quiet" onClick=${append("compare", { field: unused, using: "exact", weight: "10" })}>+ Comparison</button>
    </div>
    ${limits.length > 0 && html`
      <div class="section">
        <h3>Most points together</h3>
        ${limits.map((one, n) => html`
          <div class="line">
            <span class="grow">${one.name ?? list(one.fields).map(labelOf).join(" + ")}</span>
            <${Amount} label="Limit ${n + 1}" path=${[...path, "limits", n, "at_most"]} value=${one.at_most} />
            <${Remove} label="limit ${n + 1}" path=${[...path, "limits", n]} />
          </div>`)}
      </div>`}
    ${reductions.length > 0 && html`
      <div class="section">
        <h3>Reduce when all are equal</h3>
        ${reductions.map((one, n) => html`
          <div class="line">
            <span class="grow">${list(one.fields).map(labelOf).join(" + ")}</span>
            <${Amount} label="Reduction ${n + 1}" path=${[...path, "reduce", n, "weight"]} value=${one.weight} />
            <${Remove} label="reduction ${n + 1}" path=${[...path, "reduce", n]} />
          </div>`)}
      </div>`}`;
}

function weightOf({ weight, weights, levels }) {
  return d3.max([0, weight, d3.sum(Object.values(mapping(weights))), ...Object.values(mapping(levels))], Number);
}

/** What the rarest values can earn on top, in each member of a composite. */
function rarityPointsOf({ term_frequency, weights }) {
  return (Number(term_frequency) || 0) * draft.stored.mostRarity * (Object.keys(mapping(weights)).length || 1);
}

function Threshold({ path, threshold: { at, action }, most }) {
  const [dragged, drag] = useState(null);
  const label = `threshold ${path.at(-1) + 1}`;
  const drop = ({ target }) => {
    drag(null);
    draft.edit([[...path, "at"], target.value]);
  };
  return html`
    <div class="line threshold">
      <${Choice} label="Action of ${label}" choices=${["merge", "notify"]} value=${action} path=${[...path, "action"]} />
      <input type="range" aria-label="Slide ${label}" min=${Math.min(0, Math.floor(at) || 0)} max=${Math.ceil(Math.max(most, Number(at) || 0))} step="0.5"
        value=${dragged ?? at} onInput=${({ target }) => drag(target.value)} onChange=${drop} />
      <${Amount} label="Score of ${label}" path=${[...path, "at"]} value=${dragged ?? at} />
      <${Remove} label=${label} path=${path} />
    </div>`;
}

function Comparison({ path, comparison: one }) {
  const [clash, setClash] = useState(null);
  const { parts, comparators } = draft.stored;
  const references = Object.entries(parts).flatMap(([field, own]) => [{ field }, ...own.map((part) => ({ field, part }))]);
  const label = labelOf(one);
  const required = isTrue(one.required);
  const drop = (...keys) => keys.filter((key) => key in one).map((key) => [[...path, key], null]);
  const chooseField = (chosen) => {
    const { field, part } = references.find((reference) => labelOf(reference) === chosen);
    draft.edit([[...path, "field"], field], ...(part ? [[[...path, "part"], part]] : drop("part")));
  };
  const weight = String(weightOf(one) || 10);
  const addOption = (key) => {
    if (key === "required") draft.edit([[...path, key], "true"], ...drop("weight", "weights", "levels"));
    else if (key === "levels") draft.edit([[...path, key], { "1.0": weight, else: "0" }], ...drop("weight", "weights", "required"));
    else draft.edit([[...path, key], OPTIONS[key] ?? "1"]);
  };
  const addLevel = (level) => {
    const known = Object.keys(mapping(one.levels)).find((other) => sameLevel(other, level));
    setClash(known ? { message: `${label} already has the level ${known}. Change its points instead.` } : null);
    if (level && !known) draft.edit([[...path, "levels", level], "0"]);
  };
  const mode = required ? "required" : one.levels && "levels";
  const offered = [...(comparators[one.using ?? "exact"] ?? []), ...Object.keys(OPTIONS)].filter((key) => !(key in one));
  const chip = (own, value) => html`<${Chip} key=${own.join()} of=${label} path=${[...path, ...own]} value=${value} />`;
  return html`
    <div class="comparison">
      <div class="line">
        <${Choice} label="Field ${path.at(-1) + 1}" choices=${references.map(labelOf)} value=${label} choose=${chooseField} />
        <${Choice} label="Comparator of ${label}" choices=${Object.keys(comparators)} value=${one.using ?? "exact"} path=${[...path, "using"]} />
        ${mode ? html`
          <span class="chip fixed">
            ${mode}<button class="icon" aria-label="Weigh ${label} instead" title="Use a weight instead" onClick=${once(() => draft.edit([[...path, "weight"], weight], ...drop(mode)))}>×</button>
          </span>` : !one.weights && html`<${Amount} label="Weight of ${label}" path=${[...path, "weight"]} value=${one.weight} />`}
        <${Choice} class="menu" title="Add an option" label="Options of ${label}" value="⋯" choose=${addOption}
          choices=${["⋯", !required && "required", !one.levels && "levels", ...offered].filter(Boolean)} />
        <${Remove} label=${label} path=${path} />
      </div>
      <div class="chips">
        ${asTried(one.levels, draft.stored.levels[path[1]]?.[path.at(-1)]).map(([name, points]) => chip(["levels", name], points))}
        ${Object.entries(mapping(one.weights)).map(([name, points]) => chip(["weights", name], points))}
        ${one.levels && html`<${Entry} class="new-level" placeholder="+ level" title="Such as 0.9, synonym or edits 1" aria-label="New level of ${label}" commit=${addLevel} />`}
        ${Object.keys(one).filter((key) => !SHOWN_APART.includes(key)).map((key) => chip([key], one[key]))}
      </div>
      ${clash && html`<${Problem} error=${clash} />`}
    </div>`;
}

// "edits 1" and "edits  1.0" are one level.
const sameLevel = (...names) => new Set(names.map((name) => name.split(/\s+/).map((word) => (isNaN(word) ? word : Number(word))).join(" "))).size === 1;

/** In the `order` in which a run tries them. Those that it lacks, such as "else", come last. */
function asTried(levels, order = []) {
  const rank = ([name]) => (order.includes(name) ? order.indexOf(name) : order.length + (name === "else"));
  return d3.sort(Object.entries(mapping(levels)), rank);
}

function Chip({ of, path, value }) {
  const label = `${path.at(-1)} of ${of}`;
  return html`
    <span class="chip">
      <span class="soft">${path.at(-1)}</span>
      <${Amount} label=${label} path=${path} value=${value} style="width: ${Math.max(String(value ?? "").length, 3) + 1.5}ch" />
      <${Remove} label=${label} path=${path} />
    </span>`;
}

const Amount = ({ label, path, ...more }) => html`<${Entry} class="amount" aria-label=${label} commit=${(text) => draft.edit([path, text])} ...${more} />`;

const Remove = ({ label, path }) => html`<button class="icon" aria-label="Remove ${label}" title="Remove" onClick=${once(() => draft.edit([path, null]))}>×</button>`;

const Choice = ({ label, choices, value, path, choose = (chosen) => draft.edit([path, chosen]), ...more }) => html`
  <select aria-label=${label} value=${String(value)} onChange=${({ target }) => choose(target.value)} ...${more}>
    ${[...new Set([...choices, String(value)])].map((one) => html`<option key=${one} value=${one}>${one}</option>`)}
  </select>`;
