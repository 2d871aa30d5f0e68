// The pair in view and the keys that answer it, for Review and for Label.
import { useLayoutEffect } from "preact/hooks";
import { counted, ends, number } from "../common/format.js";
import { html } from "../common/html.js";
import { once, useKeys } from "../common/keys.js";
import { Answer, Empty, Problem } from "../common/parts.js";
import { useAnswer } from "../common/requests.js";
import { useShared } from "../common/shared.js";
import { liveStore } from "../common/store.js";
import { identity } from "./pair-queue.js";

const PAIRS_READ = 3;

/**
 * `answers` are {key, label, kind, store(shown, pair)}, where `shown` is what `path` gave for the pair.
 * `children(shown)` draws it, and `extra(pair)` anything that stands beside the buttons.
 */
export function Desk({ queue, run, finished, ...sheet }) {
  const { waiting, total, error } = useShared(queue);
  const { writes, writing } = useShared(liveStore);
  useLayoutEffect(() => void queue.refresh(true), [queue, run]);
  useLayoutEffect(() => void (writes && !writing && queue.refresh()), [writes]);
  // The next pairs are mounted too, unseen, so that they are read by the time that they are needed.
  return html`
    <div class="stack">
      ${error && html`<${Problem} error=${error} retry=${() => queue.refresh()} />`}
      ${waiting.slice(0, PAIRS_READ).map((pair, position) => html`<${Sheet} key=${identity(pair)} queue=${queue} run=${run} pair=${pair} inView=${!position} ...${sheet} />`)}
      ${total === null && !error && html`<div class="card"><${Empty}>Reading the queue…<//></div>`}
      ${!waiting.length && total !== null && html`
        ${queue.passed.length > 0 && html`<${Keys} queue=${queue} answers=${sheet.answers} />`}
        <${End} queue=${queue} finished=${finished} />`}
    </div>`;
}

export function Remaining({ queue }) {
  const { total, skipped } = useShared(queue);
  return total !== null && html`<span class="soft remaining">${counted(total, "pair")} waiting${skipped > 0 && `, ${number(skipped)} skipped`}</span>`;
}

function Sheet({ queue, run, pair, inView, path, answers, extra, children }) {
  const answer = useAnswer(path, ends(pair), { version: run });
  return inView && html`
    <${Keys} queue=${queue} pair=${pair} shown=${!answer.loading && answer.data} answers=${answers}>${extra?.(pair)}<//>
    <${Answer} of=${answer} waiting="Comparing…">${children}<//>`;
}

function Keys({ queue, pair, shown, answers, children }) {
  const actions = [
    ...answers.map((one) => ({ ...one, act: shown && (() => queue.answer(pair, () => one.store(shown, pair))) })),
    { key: "s", label: "Skip", act: pair && (() => queue.skip(pair)) },
    { key: "u", label: "Undo", act: queue.passed.length > 0 && (() => queue.undo()) },
  ];
  useKeys(Object.fromEntries(actions.map(({ key, act }) => [key, act])));
  return html`
    <div class="card decide row">
      ${actions.map(({ key, label, kind, act }) => html`<button class=${kind} disabled=${!act || queue.undoing} onClick=${once(act)}>${label}<kbd>${key.toUpperCase()}</kbd></button>`)}
      ${children}
    </div>`;
}

function End({ queue: { total, skipped }, queue, finished }) {
  if (total > skipped) return html`<div class="card"><${Empty}>Reading more…<//></div>`;
  if (!skipped) return html`<div class="card empty stack">${finished}</div>`;
  return html`
    <div class="card empty stack">
      <p>You have seen every pair, and skipped ${number(skipped)}.</p>
      <p><button onClick=${() => queue.meetSkippedAgain()}>Show the skipped pairs</button></p>
    </div>`;
}
