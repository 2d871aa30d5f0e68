// Tune: the draft on the left, its effect on the right.
import { button, empty, fill, get, h, inTurn, moment, openDialog, post, problem, show, table, toast } from "./page.js";
import { describeWeights, ruleForm } from "./rule-form.js";
import { trialPanel } from "./trial.js";

const WHOLE = null;
const TYPING_PAUSE = 400;
const turn = inTurn();
let rule;

export async function tune(store) {
  let draft = await turn(() => get("draft"));
  const [tabs, form, messages, actions] = [h(".tabs", { role: "tablist" }), h(".form"), h(".messages"), h(".row")];
  const restore = button("Restore previous", () => change("restore", () => ({ rule }), true), "", { disabled: true });
  const trial = trialPanel(({ restorable }) => (restore.disabled = !restorable && !draft.problems.length));
  const ruleNames = () => (draft.data?.rules?.constructor === Object ? Object.keys(draft.data.rules) : []);

  /** Sends a change of the draft. A refusal is shown in place, and the form keeps what was typed. */
  function change(action, body = () => ({}), redraw = false) {
    return turn(async () => {
      draft = await post(`draft/${action}`, { revision: draft.revision, ...body() });
      if (redraw) drawForm();
      drawStatus();
      if (!draft.problems.length) trial.refresh(rule);
      return true;
    }).catch((error) => void messages.prepend(problem(error)));
  }

  const edit = (redraw) => (...changes) => change("edit", () => ({ changes: changes.map(([path, value]) => ({ path, value })) }), redraw);

  function choose(name) {
    turn(() => {
      rule = name;
      drawForm();
      drawStatus();
      trial.refresh(rule);
    });
  }

  function drawForm() {
    if (rule !== WHOLE && !ruleNames().includes(rule)) rule = ruleNames()[0] ?? WHOLE;
    const focused = document.activeElement?.getAttribute("aria-label");
    fill(form, rule === WHOLE ? editor() : ruleForm(draft, rule, { set: edit(false), reshape: edit(true) }));
    if (focused) form.querySelector(`[aria-label="${CSS.escape(focused)}"]`)?.focus();
  }

  function editor() {
    const send = () => {
      clearTimeout(text.timer);
      if (text.value !== draft.text) change("text", () => ({ text: text.value }));
    };
    const numberLines = () => (lines.textContent = text.value.split("\n").map((_, line) => line + 1).join("\n"));
    const lines = h("pre.lines", { "aria-hidden": true });
    const text = h("textarea", {
      value: draft.text, spellcheck: false, wrap: "off", "aria-label": "Policy text", onblur: send,
      onscroll: () => (lines.scrollTop = text.scrollTop),
      oninput: () => {
        numberLines();
        clearTimeout(text.timer);
        text.timer = setTimeout(send, TYPING_PAUSE);
      },
    });
    numberLines();
    return h(".editor", lines, text);
  }

  function drawStatus() {
    const tab = (name, label) => button(label, () => choose(name), "", { role: "tab", "aria-selected": name === rule });
    fill(tabs, ruleNames().map((name) => tab(name, name)), tab(WHOLE, "Whole policy"), draft.data && button("+", addRule, "", { "aria-label": "Add a rule", title: "Add a rule" }));
    form.querySelector(".weights")?.replaceChildren(describeWeights(draft.data.rules[rule]));
    const mine = (message) => rule === WHOLE || message.includes(`rule "${rule}"`);
    fill(messages, draft.problems.map(problem), draft.problems.length > 0 && h("p.small.soft", "The results are those of the last valid version."),
      draft.warnings.filter(mine).map((message) => h("p.notice.warning", message)));
    if (draft.problems.length) restore.disabled = false;
    const invalid = draft.problems.length > 0;
    fill(actions,
      h("span.small.soft", draft.saved ? "No unsaved changes" : "Unsaved changes"),
      h("a.button", { href: "/api/draft/download", download: "policy.yaml" }, "Download"),
      draft.file && button("Read file", () => change("read", undefined, true), "", { title: "Take the file as it is on disk; Restore previous brings the draft back" }),
      store.location && button("Versions", versions),
      draft.file && button("Save", async () => (await change("save")) && toast(`Saved to ${draft.file}.`), "", { disabled: invalid }),
      store.location && button("Publish", publish, "primary", { disabled: invalid }));
  }

  async function addRule() {
    const name = d3.range(1, 1000).map((n) => `rule_${n}`).find((one) => !ruleNames().includes(one));
    const compare = [{ field: Object.keys(draft.parts)[0], using: "exact", weight: "100" }];
    if (await edit(false)([["rules", name], { compare, thresholds: [{ at: "100", action: "notify" }] }])) choose(name);
  }

  function publish() {
    turn(() => post("draft/publish"))
      .then(({ version }) => toast(`Published as version ${version}. The next run without a policy file uses it.`))
      .catch((error) => messages.prepend(problem(error)));
  }

  function versions() {
    const holder = h(".card", empty("Reading…"));
    const dialog = openDialog("Published versions", holder);
    const open = (version) => change("version", () => ({ version }), true).then(() => dialog.close());
    show(holder, get("versions"), (all) => (all.length ? table(["Version", "Published", "By", "Fingerprint", ""], h("tbody", all.map((one) => h("tr",
      h("td", one.version), h("td", moment(one.time)), h("td", one.by), h("td", h("code", one.fingerprint)),
      h("td.number", button("Open as draft", () => open(one.version))))))) : empty("Nothing has been published to this store.")));
  }

  choose(rule);
  const remove = button("Remove rule", () => rule !== WHOLE && edit(true)([["rules", rule], null]), "quiet.remove");
  return h(".stack",
    h(".row.apart", h("h1", draft.file ?? "The store's policy"), actions),
    h(".tune", h("section.card.draft", h(".toolbar", tabs), form, h("footer", messages, h(".row.apart", restore, remove))), trial.element));
}
