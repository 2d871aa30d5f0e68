// A rule as a form. Every value is text, as in the policy file; the server judges it.
import { button, h, number } from "./page.js";

const SHOWN_APART = ["field", "part", "using", "weight", "required", "levels", "weights"];
const OPTIONS = { floor: "0.6", one_blank: "0.5", both_blank: "1", term_frequency: "1", swap: "" };
const list = (value) => (Array.isArray(value) ? value : []);
const mapping = (value) => (value?.constructor === Object ? value : {});
const isTrue = (value) => /^(true|yes|on|y|t|1)$/i.test(value ?? "");

/** `set` changes values and keeps the form; `reshape` changes its rows and has it drawn again. */
export function ruleForm(draft, name, { set, reshape }) {
  const rule = mapping(draft.data.rules[name]);
  const path = ["rules", name];
  const form = { draft, set, reshape };
  const appender = (key, label, item) => button(label, () => reshape(
    Array.isArray(rule[key]) ? [[...path, key, rule[key].length], item] : [[...path, key], [item]]), "quiet");
  const compared = list(rule.compare).map((one) => one.field);
  const unused = Object.keys(draft.parts).find((field) => !compared.includes(field)) ?? compared[0];
  const lowest = Math.min(...list(rule.thresholds).map((one) => Number(one.at)));
  return [
    h(".section", h("h3", "Thresholds"),
      list(rule.thresholds).map((one, n) => threshold(form, [...path, "thresholds", n], mapping(one), mostPoints(rule))),
      appender("thresholds", "+ Threshold", { at: String(Number.isFinite(lowest) ? lowest - 5 : 80), action: "notify" })),
    h(".section",
      h(".row.apart", h("h3", "Comparisons"), h(".row", h("span.weights.small"),
        choice("Scoring", ["percent", "points"], rule.scoring ?? "percent", (value) => reshape([[...path, "scoring"], value])))),
      list(rule.compare).map((one, n) => comparison(form, [...path, "compare", n], mapping(one))),
      appender("compare", "+ Comparison", { field: unused, using: "exact", weight: "10" })),
    list(rule.reduce).length > 0 && h(".section", h("h3", "Reduce when all are equal"), rule.reduce.map((one, n) => h(".line",
      h("span.grow", list(one.fields).map((field) => field.field ?? field).join(" + ")),
      input(form, `Reduction ${n + 1}`, [...path, "reduce", n, "weight"], one.weight),
      remover(form, `reduction ${n + 1}`, [...path, "reduce", n])))),
  ];
}

export function describeWeights(rule) {
  return `${rule?.scoring === "points" ? "up to" : "weights total"} ${number(mostPoints(mapping(rule)))}`;
}

function mostPoints(rule) {
  const most = ({ weight, weights, levels }) => Math.max(0, Number(weight) || 0, d3.sum(Object.values(mapping(weights))), ...Object.values(mapping(levels)).map((points) => Number(points) || 0));
  return d3.sum(list(rule.compare), (one) => most(mapping(one)));
}

function comparison(form, path, one) {
  const { draft, reshape } = form;
  const references = Object.entries(draft.parts).flatMap(([field, parts]) => [[field], ...parts.map((part) => [field, part])]);
  const label = one.part ? `${one.field}.${one.part}` : String(one.field);
  const required = isTrue(one.required);
  const drop = (...keys) => keys.filter((key) => key in one).map((key) => [[...path, key], null]);
  const chooseField = (chosen) => {
    const [field, part] = references.find((reference) => reference.join(".") === chosen);
    reshape([[...path, "field"], field], ...(part ? [[[...path, "part"], part]] : drop("part")));
  };
  const options = Object.keys(one).filter((key) => !SHOWN_APART.includes(key));
  const offered = [...(draft.comparators[one.using ?? "exact"] ?? []), ...Object.keys(OPTIONS)].filter((key) => !(key in one));
  const add = (key) => {
    if (key === "required") reshape([[...path, key], "true"], ...drop("weight", "weights", "levels"));
    else if (key === "levels") reshape([[...path, key], { "1.0": one.weight ?? "10", else: "0" }], ...drop("weight", "weights", "required"));
    else reshape([[...path, key], OPTIONS[key] ?? "1"]);
  };
  const weigh = (key) => button("×", () => reshape([[...path, "weight"], "10"], ...drop(key)), "icon", { "aria-label": `Weigh ${label} instead`, title: "Use a weight instead" });
  const chips = [
    ["levels", "weights"].map((key) => ordered(one[key]).map(([level, points]) => chip(form, label, [...path, key, level], points))),
    one.levels && levelAdder(form, label, [...path, "levels"]),
    options.map((key) => chip(form, label, [...path, key], one[key])),
  ].flat(2).filter(Boolean);
  return h(".comparison",
    h(".line",
      choice(`Field ${path.at(-1) + 1}`, references.map((reference) => reference.join(".")), label, chooseField),
      choice(`Comparator of ${label}`, Object.keys(draft.comparators), one.using ?? "exact", (using) => reshape([[...path, "using"], using])),
      required ? h("span.chip.fixed", "required", weigh("required"))
        : one.levels ? h("span.chip.fixed", "levels", weigh("levels"))
          : !one.weights && input(form, `Weight of ${label}`, [...path, "weight"], one.weight),
      menu(`Options of ${label}`, [!required && "required", !one.levels && "levels", ...offered].filter(Boolean), add),
      remover(form, label, path)),
    chips.length > 0 && h(".chips", chips));
}

// An object puts keys such as "1" first, so levels are shown by their points.
const ordered = (levels) => Object.entries(mapping(levels)).sort(([, one], [, other]) => other - one);

function threshold(form, path, one, most) {
  const label = `threshold ${path.at(-1) + 1}`;
  const box = input(form, `Score of ${label}`, [...path, "at"], one.at);
  const slider = h("input", {
    type: "range", min: Math.min(0, Math.floor(one.at) || 0), max: Math.ceil(Math.max(most, Number(one.at) || 0)), step: 0.5, value: one.at, "aria-label": `Slide ${label}`,
    oninput: () => (box.value = slider.value), onchange: () => form.set([[...path, "at"], slider.value]),
  });
  box.oninput = () => (slider.value = box.value);
  return h(".line.threshold", choice(`Action of ${label}`, ["merge", "notify"], one.action, (action) => form.set([[...path, "action"], action])), slider, box, remover(form, label, path));
}

function chip(form, label, path, value) {
  const box = input(form, `${path.at(-1)} of ${label}`, path, value);
  box.style.width = `${Math.max(String(value ?? "").length, 3) + 1.5}ch`;
  return h("span.chip", h("span.soft", path.at(-1)), box, remover(form, `${path.at(-1)} of ${label}`, path));
}

function levelAdder({ reshape }, label, path) {
  const onchange = ({ target }) => target.value.trim() && reshape([[...path, target.value.trim()], "0"]);
  return h("input.new-level", { placeholder: "+ level", title: "Such as 0.9, synonym or edits 1", "aria-label": `New level of ${label}`, onchange });
}

function input({ set }, label, path, value) {
  return h("input.amount", { value: value ?? "", "aria-label": label, onchange: ({ target }) => set([path, target.value.trim()]) });
}

function choice(label, choices, value, choose) {
  const options = [...new Set([...choices, String(value)])].map((one) => h("option", { value: one }, one));
  return h("select", { value, "aria-label": label, onchange: ({ target }) => choose(target.value) }, options);
}

function menu(label, choices, choose) {
  const element = choice(label, ["⋯", ...choices], "⋯", choose);
  return Object.assign(element, { className: "menu", title: "Add an option" });
}

function remover({ reshape }, label, path) {
  return button("×", () => reshape([path, null]), "icon", { "aria-label": `Remove ${label}`, title: "Remove" });
}
