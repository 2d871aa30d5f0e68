import { empty, fill, get, h, moment, number, show } from "./page.js";
import { look } from "./look.js";
import { review } from "./review.js";
import { tune } from "./tune.js";

const pages = { tune, look, review };
const main = document.querySelector("main");

function route() {
  const [wanted, search] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(pages, wanted) ? wanted : "tune";
  for (const link of document.querySelectorAll(".top nav a")) {
    link.setAttribute("aria-current", link.hash === `#${name}` ? "page" : "false");
  }
  document.querySelector("dialog").close();
  document.activeElement.blur();
  document.onkeydown = null;
  show(main, get("store"), (store) => {
    fill(document.getElementById("about"), describe(store));
    if (name !== "tune" && !store.run) {
      const remedy = store.location ? "Run the policy into this store, then come back." : "Start the workbench with a store.";
      return h(".card", empty(`This page shows the results of a run. ${remedy}`));
    }
    return pages[name](store, Object.fromEntries(new URLSearchParams(search)));
  });
}

function describe({ location, run }) {
  if (!run) return location ? `${location} · no run yet` : "No store";
  return [`${location} · run ${run.id} · ${number(run.records)} records · ${moment(run.time)} · `,
    !run.warm && "warming up · ", h("a", { href: "/api/report", target: "_blank" }, "Report")];
}

addEventListener("hashchange", route);
route();
