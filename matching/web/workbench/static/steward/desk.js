// The pair in view and the keys that answer it, for Review and for Label.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { counted, ends, number } from "../common/format.js";
import { html } from "../common/html.js";
import { once, useKeys } from "../common/keys.js";
import { Answer, Empty, Problem } from "../common/parts.js";
import { useAnswer } from "../common/requests.js";
import { useShared } from "../common/shared.js";
import { liveStore } from "../common/store.js";
import { identity } from "./pair-queue.js";

const PAIRS_READ = 3;
// Nobody reads a pair sooner, so a key in that time was meant for the one before.
const GLANCE = 300;
const WAITING_PAUSE = 2000;

/**
 * `answers` are {key, label, kind}, with `store(shown, pair)` or else a dialog to `ask` first.
 * `shown` is what `path` gave for the pair. `children(shown, pair)` draws it, and `extra(pair)`
 * anything that stands beside the buttons.
 */
export function Desk({ queue, run, finished, ...sheet }) {
  const { waiting, total, error } = useShared(queue);
  const { writes, writing } = useShared(liveStore);
  // While the page was left, another steward may have taken the pair that was in view.
  const [opened, setOpened] = useState(false);
  useLayoutEffect(() => void queue.refresh(!opened).then(() => setOpened(true)), [queue, run]);
  useLayoutEffect(() => void (opened && writes && !writing && queue.refresh()), [writes]);
  if (error && !waiting.length) return html`<${Problem} error=${error} retry=${() => queue.refresh()} />`;
  if (!opened || total === null) return html`<div class="card"><${Empty}>Reading the queue…<//></div>`;
  // The next pairs are mounted too, unseen, so that they are read by the time that they are needed.
  return html`
    <div class="stack">
      ${error && html`<${Problem} error=${error} retry=${() => queue.refresh()} />`}
      ${waiting.slice(0, PAIRS_READ).map((pair, position) => html`<${Sheet} key=${identity(pair)} queue=${queue} run=${run} pair=${pair} inView=${!position} ...${sheet} />`)}
      ${!waiting.length && html`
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
  const shown = inView && !answer.loading && answer.data;
  const [seen, setSeen] = useState(null);
  const sheet = useRef(null);
  useLayoutEffect(() => {
    if (!shown) return;
    if (!seen) scrollTo(0, 0);
    // A screen reader then names the new pair, and Tab goes on from its buttons.
    if (document.activeElement === document.body) sheet.current.focus({ preventScroll: true });
    const glance = setTimeout(() => setSeen(shown), GLANCE);
    return () => clearTimeout(glance);
  }, [shown]);
  useLayoutEffect(() => void (inView || setSeen(null)), [inView]);
  return inView && html`
    <section ref=${sheet} class="stack sheet" tabindex="-1" aria-label="The pair ${pair.left[1]} and ${pair.right[1]}">
      <${Keys} queue=${queue} pair=${pair} shown=${shown === seen && shown} answers=${answers}>${extra?.(pair)}<//>
      <${Answer} of=${answer} waiting="Comparing…">${(data) => children(data, pair)}<//>
    </section>`;
}

function Keys({ queue, pair, shown, answers, children }) {
  const [asking, ask] = useState(null);
  const answer = (store, settles) => queue.answer(pair, store, settles);
  const actions = [
    ...answers.map((one) => ({ ...one, act: shown && (() => (one.ask ? ask({ ...one, shown }) : answer(() => one.store(shown, pair), one.settles))) })),
    { key: "s", label: "Skip", act: pair && (() => queue.skip(pair)) },
    { key: "u", label: "Undo", act: queue.passed.length > 0 && (() => queue.undo()) },
  ];
  useKeys(Object.fromEntries(actions.map(({ key, act }) => [key, act])));
  return html`
    <div class="card decide row">
      ${actions.map(({ key, label, kind, act }) => html`
        <button class=${kind} aria-keyshortcuts=${key} disabled=${!act || queue.undoing} onClick=${once(act)}>${label}<kbd aria-hidden="true">${key.toUpperCase()}</kbd></button>`)}
      ${children}
    </div>
    ${asking?.ask({ shown: asking.shown, pair, answer, close: () => ask(null) })}`;
}

function End({ queue: { total, skipped, found: { taken = 0 } }, queue, finished }) {
  const isMoreToCome = total > skipped;
  useLayoutEffect(() => {
    const looking = isMoreToCome && setInterval(() => queue.refresh(), WAITING_PAUSE);
    return () => clearInterval(looking);
  }, [isMoreToCome]);
  if (total > skipped + taken) return html`<div class="card"><${Empty}>Reading more…<//></div>`;
  if (!total) return html`<div class="card empty stack" role="status">${finished}</div>`;
  return html`
    <div class="card empty stack">
      ${taken > 0 && html`<p>Other stewards are at work on the last ${counted(taken, "pair")}. Any that they leave will show here.</p>`}
      ${skipped > 0 && html`<p>You skipped ${number(skipped)}.</p><p><button onClick=${() => queue.meetSkippedAgain()}>Show the skipped pairs</button></p>`}
    </div>`;
}
