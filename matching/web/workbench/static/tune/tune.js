// Tune: the draft on the left, its effect on the right.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { html } from "../common/html.js";
import { once, useKeys } from "../common/keys.js";
import { toast, warn } from "../common/notices.js";
import { Answer, Card, Empty, Problem } from "../common/parts.js";
import { get, useAnswer } from "../common/requests.js";
import { useShared } from "../common/shared.js";
import { chosen, draft } from "./draft.js";
import { mapping, RuleForm } from "./rule-form.js";
import { Trial } from "./trial.js";
import { Versions } from "./versions.js";

const WHOLE = null;
const SAVED = { file: ["No unsaved changes", "Unsaved changes"], store: ["As the store has it", "Not saved: publish or download it"] };
const choose = (rule) => chosen.update({ rule, page: 0 });

export function Tune({ store }) {
  useShared(draft);
  useShared(chosen);
  useLayoutEffect(() => {
    draft.inView = true;
    draft.refresh();
    return () => (draft.inView = false);
  }, []);
  // Whoever proposed the draft learns that it is published. No approver's draft changes under their hand.
  useLayoutEffect(() => void (draft.stored?.proposer === store.user && draft.refresh()), [store]);
  if (!draft.stored) return draft.error ? html`<${Problem} error=${draft.error} retry=${() => draft.refresh()} />` : html`<${Empty}>Reading the policy…<//>`;
  const names = Object.keys(mapping(draft.data?.rules));
  const rule = chosen.rule === WHOLE || names.includes(chosen.rule) ? chosen.rule : names[0] ?? WHOLE;
  const tab = (name, label) => html`<button role="tab" aria-selected=${name === rule} onClick=${() => choose(name)}>${label}</button>`;
  return html`
    <div class="row apart"><h1>${draft.stored.file ?? "The store's policy"}</h1><${Actions} store=${store} /></div>
    ${draft.error && html`<${Failure} error=${draft.error} />`}
    ${draft.isLearning && html`<p class="notice">Learning from the store's records, labels and decisions…</p>`}
    ${draft.stored.proposer && html`<${Proposal} ...${draft.stored} />`}
    <div class="tune">
      <section class="card draft">
        <div class="toolbar tabs">
          <div class="tab-list" role="tablist" aria-label="Rules">${names.map((name) => tab(name, name))}${tab(WHOLE, "Whole policy")}</div>
          ${names.length > 0 && html`<button aria-label="Add a rule" title="Add a rule" disabled=${draft.locks("edit")} onClick=${once(() => addRule(names))}>+</button>`}
        </div>
        ${rule === WHOLE ? html`<${Editor} />` : html`<div class="form" inert=${draft.locks("edit")}><${RuleForm} key=${rule} name=${rule} /></div>`}
        <footer><${Messages} rule=${rule} /><${History} rule=${rule} /></footer>
      </section>
      <${Trial} rule=${rule} />
    </div>`;
}

function addRule(names) {
  const name = d3.range(1, names.length + 2).map((n) => `rule_${n}`).find((one) => !names.includes(one));
  const compare = [{ field: Object.keys(draft.stored.parts)[0], using: "exact", weight: "100" }];
  draft.edit([["rules", name], { compare, thresholds: [{ at: "100", action: "notify" }] }]);
  choose(name);
}

function Actions({ store }) {
  const [showsVersions, showVersions] = useState(false);
  const { file, saved, problems, proposer } = draft.stored;
  // Not `disabled`: the click that ends the typing of a remedy must still count.
  const invalid = problems.length > 0 && !draft.steps.length;
  const save = () => draft.send("save", {}, () => toast(`Saved to ${file}.`));
  const publish = () => draft.send("publish", {}, ({ version }) => toast(version
    ? `Published as version ${version}. The next run without a policy file uses it.`
    : "Not published yet. It waits here for a second person who may change the policy."));
  const download = async () => {
    if (draft.steps.length && !draft.error) return draft.send("edit", { changes: [] }, download);
    saveAs("policy.yaml", draft.text);
    const { revision } = draft.stored;
    const present = await get("draft").catch(() => null);
    if (present && ![revision, draft.stored.revision].includes(present.revision)) warn("The file holds this tab's draft, which is out of date: it has since been changed in another tab or by someone else.");
  };
  return html`
    <div class="row actions">
      <span class="small soft">${SAVED[file ? "file" : "store"][saved && !draft.steps.length ? 0 : 1]}</span>
      <a class="button" href="#tune" onClick=${download}>Download</a>
      ${file && html`<button title="Take the file as it is on disk. Restore previous brings the draft back." onClick=${() => draft.send("read")}>Read file</button>`}
      ${store.location && html`<button onClick=${() => showVersions(true)}>Versions</button>`}
      ${file && html`<button aria-disabled=${invalid} onClick=${save}>Save</button>`}
      ${store.location && html`<button class="primary" aria-disabled=${invalid} onClick=${publish}>${proposer && proposer !== store.user && !draft.steps.length ? "Approve and publish" : "Publish"}</button>`}
      ${showsVersions && html`<${Versions} run=${store.run?.id} close=${() => showVersions(false)} />`}
    </div>`;
}

/** What the second person is asked to approve. */
const Proposal = ({ proposer, revision }) => html`
  <${Card} kind="pending" title="${proposer} proposes to publish this draft" about="Someone else must approve it. Any edit ends the proposal. This is how it differs from the store's policy:">
    <${Answer} of=${useAnswer("draft/changes", { revision })}>${({ lines }) => html`
      <pre class="diff" tabindex="0">${lines.map((line) => html`<span data-mark=${line[0]}>${line}</span>`)}${!lines.length && html`<span>It is the same.</span>`}</pre>`}
    <//>
  <//>`;

function saveAs(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/yaml" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function Failure({ error }) {
  const unsent = draft.steps.length > 0;
  return html`
    <div class="notice problem row apart" role="alert">
      <span>${error.message}${unsent && " Your last edit is not in the draft."}</span>
      <span class="row">
        ${unsent && !error.outdated && html`<button onClick=${() => draft.flush()}>Try again</button>`}
        <button onClick=${() => draft.discard()}>${error.outdated ? "Show the present draft" : unsent ? "Discard the edit" : "Dismiss"}</button>
      </span>
    </div>`;
}

function Editor() {
  const lines = useRef(null);
  const type = ({ target }) => {
    // The editor may be in view only for lack of rules, and must stay once the text has some.
    if (chosen.rule !== WHOLE) choose(WHOLE);
    draft.type(target.value);
  };
  return html`
    <div class="editor">
      <pre ref=${lines} class="lines" aria-hidden="true">${draft.text.split("\n").map((_, line) => line + 1).join("\n")}</pre>
      <textarea aria-label="Policy text" spellcheck=${false} wrap="off" value=${draft.text} readonly=${draft.locks("text")}
        onInput=${type} onScroll=${({ target }) => (lines.current.scrollTop = target.scrollTop)} />
    </div>`;
}

function Messages({ rule }) {
  const { problems, warnings } = draft.stored;
  return html`
    <div class="messages">
      ${problems.map((message) => html`<${Problem} error=${{ message }} />`)}
      ${problems.length > 0 && html`<p class="small soft">The results are those of the last valid version.</p>`}
      ${warnings.filter((message) => rule === WHOLE || message.includes(`rule "${rule}"`)).map((message) => html`<p class="notice warning">${message}</p>`)}
    </div>`;
}

function History({ rule }) {
  const walk = (action, possible) => () => (draft.stored[possible] || draft.steps.length) && draft.send(action);
  const [undo, redo] = [walk("undo", "canUndo"), walk("redo", "canRedo")];
  useKeys({ "ctrl+z": undo, "ctrl+shift+z": redo, "ctrl+y": redo });
  return html`
    <div class="row apart">
      <div class="row">
        <button title="Take back the last change (Ctrl+Z)" aria-disabled=${!draft.stored.canUndo && !draft.steps.length} onClick=${undo}>Restore previous</button>
        <button title="Make it again (Ctrl+Shift+Z)" aria-disabled=${!draft.stored.canRedo} onClick=${redo}>Redo</button>
      </div>
      ${rule !== WHOLE && html`
        <div class="row" inert=${draft.locks("edit")}>
          <button class="quiet plain" title="Put this rule back as it was last saved, and leave the others" onClick=${() => draft.send("revert", { rule })}>Revert rule</button>
          <button class="quiet plain" onClick=${once(() => draft.edit([["rules", rule], null]))}>Remove rule</button>
        </div>`}
    </div>`;
}
