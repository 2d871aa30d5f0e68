// The frame around the pages. A page that is left is unmounted, which ends its keys and its reads.
import { render } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { moment, number } from "./common/format.js";
import { html } from "./common/html.js";
import { Notices } from "./common/notices.js";
import { Empty, Problem } from "./common/parts.js";
import { inFlight } from "./common/requests.js";
import { useShared } from "./common/shared.js";
import { liveStore, refreshStore } from "./common/store.js";
import { Look } from "./look/look.js";
import { Decisions } from "./steward/decisions.js";
import { Label } from "./steward/label.js";
import { Review } from "./steward/review.js";
import { Tune } from "./tune/tune.js";

const PAGES = { tune: ["Tune", Tune], look: ["Look", Look], review: ["Review", Review], decisions: ["Decisions", Decisions], label: ["Label", Label] };

function App() {
  const { name, params } = useRoute();
  const { store, error } = useShared(liveStore);
  return html`
    <header class="top">
      <span class="brand"><img src="/shared/logo.svg" alt="" />Matchlake</span>
      <nav aria-label="Pages">
        ${Object.entries(PAGES).map(([page, [label]]) => html`<a href="#${page}" aria-current=${page === name ? "page" : "false"}>${label}</a>`)}
      </nav>
      <span class="about soft small">${store && html`<${About} ...${store} />`}</span>
      <${Busy} />
    </header>
    <main class="stack">
      ${error && html`<${Problem} error=${error} retry=${refreshStore} />`}
      ${store && html`<${Page} key=${name} name=${name} store=${store} params=${params} />`}
    </main>
    <${Notices} />`;
}

function useRoute() {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  useEffect(() => void refreshStore(), [hash]);
  const [wanted, search] = hash.slice(1).split("?");
  return { name: Object.hasOwn(PAGES, wanted) ? wanted : "tune", params: Object.fromEntries(new URLSearchParams(search)) };
}

function Page({ name, store, params }) {
  const [error, retry] = useErrorBoundary(console.error);
  if (error) return html`<${Problem} error=${error} retry=${retry} />`;
  if (name !== "tune" && !store.run) {
    const remedy = store.location ? "Run the policy into this store, then come back." : "Start the workbench with a store.";
    return html`<div class="card"><${Empty}>This page shows the results of a run. ${remedy}<//></div>`;
  }
  return html`<${PAGES[name][1]} store=${store} params=${params} />`;
}

function About({ location, run, applying }) {
  if (!run) return location ? `${location} · no run yet` : "No store";
  const facts = [location, `run ${run.id}`, `${number(run.records)} records`, moment(run.time), !run.warm && "warming up", applying.stage && "running"];
  return html`${facts.filter(Boolean).join(" · ")} · <a href="/api/report" target="_blank">Report</a>`;
}

const Busy = () => useShared(inFlight).count > 0 && html`<div class="busy" />`;

render(html`<${App} />`, document.body);
