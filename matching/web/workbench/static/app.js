// The frame around the pages. A page that is left is unmounted, which ends its keys and its reads.
import { render } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { moment, number } from "./common/format.js";
import { html } from "./common/html.js";
import { Notices } from "./common/notices.js";
import { Empty, Problem } from "./common/parts.js";
import { inFlight } from "./common/requests.js";
import { useShared } from "./common/shared.js";
import { liveStore, may, refreshStore } from "./common/store.js";
import { Look } from "./look/look.js";
import { Overview } from "./overview.js";
import { Decisions } from "./steward/decisions.js";
import { Label } from "./steward/label.js";
import { Review } from "./steward/review.js";
import { Tune } from "./tune/tune.js";

// Each page has its name, its component and the role that it needs.
const PAGES = {
  overview: ["Overview", Overview, "look"], look: ["Look", Look, "look"], review: ["Review", Review, "decide"],
  decisions: ["Decisions", Decisions, "look"], label: ["Label", Label, "decide"], tune: ["Tune", Tune, "policy"],
};

function App() {
  const { wanted, params } = useRoute();
  const { store, error } = useShared(liveStore);
  const name = Object.hasOwn(PAGES, wanted) ? wanted : store?.team ? "overview" : "tune";
  useLayoutEffect(() => void (document.title = `${PAGES[name][0]} · Matchlake`), [name]);
  return html`
    <header class="top">
      <span class="brand"><img src="shared/logo.svg" alt="" />Matchlake</span>
      <nav aria-label="Pages">
        ${store && Object.entries(PAGES).map(([page, [label, , role]]) => may(role) && html`<a href="#${page}" aria-current=${page === name ? "page" : "false"}>${label}</a>`)}
      </nav>
      <span class="about soft small">${store && html`<${About} ...${store} />`}</span>
      ${store && html`<span class="user tag" title="Signed in, with the role “${store.roles.at(-1)}”">${store.user}</span>`}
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
  return { wanted, params: Object.fromEntries(new URLSearchParams(search)) };
}

function Page({ name, store, params }) {
  const [error, retry] = useErrorBoundary(console.error);
  if (error) return html`<${Problem} error=${error} retry=${retry} />`;
  const [label, Content, role] = PAGES[name];
  if (!may(role)) return html`<div class="card"><${Empty}>${label} needs the role “${role}”. Ask the owner of this workbench.<//></div>`;
  if (name !== "tune" && !store.run) {
    const remedy = store.location ? "Run the policy into this store, then come back." : "Start the workbench with a store.";
    return html`<div class="card"><${Empty}>This page shows the results of a run. ${remedy}<//></div>`;
  }
  return html`<${Content} store=${store} params=${params} />`;
}

function About({ location, run, applying, team }) {
  if (!run) return location ? `${location} · no run yet` : "No store";
  const facts = [!team && location, `run ${run.id}`, `${number(run.records)} records`, moment(run.time), !run.warm && "warming up", applying.stage && "running"];
  return html`${facts.filter(Boolean).join(" · ")} · <a href="api/report" target="_blank">Report</a>`;
}

const Busy = () => useShared(inFlight).count > 0 && html`<div class="busy" />`;

render(html`<${App} />`, document.body);
