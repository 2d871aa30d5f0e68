// Small pieces that several pages use.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { number } from "./format.js";
import { html } from "./html.js";

export const Empty = ({ children }) => html`<p class="empty">${children}</p>`;
export const Tag = ({ kind = "", children }) => html`<span class="tag" data-kind=${kind}>${children ?? kind}</span>`;
export const Marked = ({ pieces }) => pieces.map(([text, differs]) => (differs ? html`<mark>${text}</mark>` : text));

export const RecordId = ({ record: [source, id] }) => html`
  <span class="record">${source !== "default" && html`<span class="faint">${source}:</span><wbr />`}${id}</span>`;

export const Card = ({ title, about, tools, kind = "", children }) => html`
  <section class="card ${kind}">
    <header class="row apart"><div><h2>${title}</h2>${about && html`<p>${about}</p>`}</div>${tools && html`<div class="row">${tools}</div>`}</header>
    ${children}
  </section>`;

export const Figure = ({ name, value, note, href }) => html`
  <div class="card figure"><div class="name">${name}</div><div class="value">${href ? html`<a href=${href} aria-label="${name}: ${value}">${value}</a>` : value}</div><div class="note">${note}</div></div>`;

export const Problem = ({ error, retry }) => html`
  <div class="notice problem row apart" role="alert"><span>${error.message}</span>${retry && html`<button onClick=${() => retry()}>Try again</button>`}</div>`;

/** What `useAnswer` gave, drawn by `children(data)` and dimmed while it is old; or why there is none. */
export function Answer({ of: { data, error, loading, retry }, waiting = "Reading…", children }) {
  if (error) return html`<${Problem} error=${error} retry=${!error.outdated && retry} />`;
  if (data === undefined) return html`<${Empty}>${waiting}<//>`;
  return html`<div class="stack" aria-busy=${loading}>${children(data)}</div>`;
}

/** A heading is a text, or [text, class]; with "unseen", only a screen reader gets it. `children` are the table's bodies. */
export const Table = ({ headings, children }) => html`
  <div class="scroll" tabindex="0"><table>
    <thead><tr>${headings.map((one) => (Array.isArray(one) ? html`<th class=${one[1]}><span>${one[0]}</span></th>` : html`<th>${one}</th>`))}</tr></thead>
    ${children}
  </table></div>`;

/** A table row that acts as a button, if it has something to `open`. */
export function ActionRow({ open, current, children }) {
  if (!open) return html`<tr>${children}</tr>`;
  const onKeyDown = (event) => {
    if (event.key !== "Enter" || event.target !== event.currentTarget) return;
    event.preventDefault(); // Or the same key would press the button that takes the focus.
    open();
  };
  return html`<tr class="action ${current ? "current" : ""}" tabindex="0" onKeyDown=${onKeyDown} onClick=${(event) => event.target.closest(".tick") || open()}>${children}</tr>`;
}

export const Tick = ({ record, checked, disabled, toggle }) => html`
  <td class="tick"><label><input type="checkbox" aria-label="Select ${record[1]}" checked=${checked} disabled=${disabled} onChange=${toggle} /></label></td>`;

export function Pager({ page, size, total, go, noun = "", more = (page + 1) * size < total }) {
  if (!page && !more) return null;
  const range = total == null ? `Page ${page + 1}` : `${number(page * size + 1)}–${number(Math.min(total, (page + 1) * size))} of ${number(total)}`;
  return html`
    <div class="pager row apart">
      <span class="soft small">${range}</span>
      <div class="row">
        <button disabled=${!page} onClick=${() => go(page - 1)}>Previous ${noun}</button>
        <button disabled=${!more} onClick=${() => go(page + 1)}>Next ${noun}</button>
      </div>
    </div>`;
}

/** An input that keeps what is being typed, and gives it to `commit` on Enter or on leaving. */
export function Entry({ value, commit, ...more }) {
  const [typed, setTyped] = useState(null);
  const onChange = ({ target }) => {
    setTyped(null);
    commit(target.value.trim());
  };
  return html`<input ...${more} value=${typed ?? value ?? ""} onInput=${({ target }) => setTyped(target.value)} onChange=${onChange} onBlur=${() => setTyped(null)} />`;
}

/** Where a steward gives a reason. Enter and Escape give the keyboard back to the page. */
export const Why = ({ value, set, disabled }) => html`
  <input class="why" placeholder="Why (optional)" aria-label="Why" maxlength="2000" value=${value} disabled=${disabled} onInput=${({ target }) => set(target.value)}
    onKeyDown=${(event) => ["Enter", "Escape"].includes(event.key) && event.target.blur()} />`;

export function Search({ value, placeholder, go }) {
  const box = useRef(null);
  useLayoutEffect(() => void (box.current.value = value), [value]);
  const onSubmit = (event) => {
    event.preventDefault();
    go(box.current.value.trim());
  };
  return html`<form class="search" role="search" onSubmit=${onSubmit}><input ref=${box} type="search" aria-label="Search" placeholder=${placeholder} /><button class="primary">Search</button></form>`;
}

export function Dialog({ title, kind, close, children }) {
  const dialog = useRef(null);
  useLayoutEffect(() => dialog.current.showModal(), []);
  return html`
    <dialog ref=${dialog} class=${kind} aria-label=${title} onClose=${close} onClick=${({ target }) => target === dialog.current && target.close()}>
      <header class="row apart"><h2>${title}</h2><button onClick=${() => dialog.current.close()}>Close</button></header>
      <div class="stack">${children}</div>
    </dialog>`;
}

/** Holds what `draw` of the chart library makes, and draws again when `of` changes. */
export function Chart({ of, draw }) {
  const holder = useRef(null);
  useLayoutEffect(() => holder.current.replaceChildren(draw(of)), [of]);
  return html`<div class="body" ref=${holder} />`;
}
