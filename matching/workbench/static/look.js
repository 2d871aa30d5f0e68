// Look: find a record, and see its cluster, its golden record and its links.
import { actionRow, button, card, counted, empty, fill, get, h, keyOf, marked, nameOf, number, pager, post, problem, query, show, table, tag } from "./page.js";
import { openPair } from "./pair.js";

const go = (values) => (location.hash = `look?${query(values)}`);

export function look(_, { q = "", source, id, page = 0 }) {
  const box = h("input", { type: "search", value: q, placeholder: "A name, an address, a record id or a match key", "aria-label": "Search" });
  const onsubmit = (event) => (event.preventDefault(), go({ q: box.value.trim() }));
  const holder = h(".stack", h(".card", empty("Reading the store…")));
  if (id === undefined) {
    show(holder, get("search", { q, page }), (found) => results(found, q, Number(page)));
    queueMicrotask(() => requestAnimationFrame(() => box.focus()));
  } else {
    show(holder, get("cluster", { record: keyOf([source, id]), page }), (found) => cluster(found, [source, id], Number(page)));
  }
  return h(".stack", h("form.search", { onsubmit }, box, h("button.primary", "Search")), holder);
}

function results({ columns, records, more }, q, page) {
  const rows = records.map((one) => actionRow(() => go({ source: one.record[0], id: one.record[1] }),
    h("td", nameOf(one.record)), h("td", one.size > 1 ? tag("accent", counted(one.size, "record")) : h("span.faint", "unique")), one.values.map((value) => h("td", value))));
  const element = card(q ? `Records with “${q}”` : "The largest clusters", q ? "Every word must occur somewhere in the record." : "Each is shown by its pivot. Search to find any other record.",
    rows.length ? table(["Record", "Cluster", ...columns], h("tbody", rows)) : empty("No record holds all of these words."),
    pager(page, null, null, (next) => go({ q, page: next }), more));
  element.classList.add("records");
  return element;
}

function cluster(found, asked, page) {
  const compare = (left, right) => openPair(get("pair", { left: keyOf(left), right: keyOf(right) }));
  const golden = h("", empty("Tracing each value…"));
  show(golden, get("golden", { record: keyOf(asked) }), goldenTable);
  const linkRows = found.links.map((link) => actionRow(() => compare(link.left, link.right),
    h("td", nameOf(link.left)), h("td", nameOf(link.right)), h("td.number", number(link.score)), h("td", tag(link.action)), h("td.soft", link.reason ?? link.rule)));
  const graph = found.graph.nodes.length > 1 && h(".body", charts.graph(found.graph, { onLink: (one, other) => compare(found.records[one].record, found.records[other].record) }));
  return [
    h(".row", h("h1", found.size > 1 ? `Cluster of ${counted(found.size, "record")}` : "A unique record"), h("span.soft", "match key ", h("code", found.key))),
    members(found, asked, page, compare),
    h(".columns.top-aligned",
      card("Golden record", "Each value, the rule that chose it and where it came from.", golden),
      card("Links", linkRows.length ? "The weakest first. Choose one to see its working." : null, graph,
        linkRows.length ? h(".records.limited", table(["From", "To", h("th.number", "Score"), "Action", "By"], h("tbody", linkRows))) : empty("No rule links this record to another."))),
  ];
}

function members(found, asked, page, compare) {
  const ticked = new Set();
  const outcome = h(".body", { hidden: true });
  const why = h("input", { placeholder: "Why (optional)", "aria-label": "Why" });
  const tools = { compare: button("Compare two", () => compare(...ticked)), split: button("Split off", split, "danger") };
  const enable = () => {
    tools.compare.disabled = ticked.size !== 2;
    tools.split.disabled = !ticked.size || ticked.size === found.size;
  };

  function split() {
    outcome.hidden = tools.split.disabled = false;
    const undo = (stored) => show(outcome, post("undo", stored), () => h("p.notice", "The split is undone."));
    post("split", { records: [...ticked], why: why.value }).then((stored) => fill(outcome, h(".notice.row.apart",
      `Stored. From the next run, ${counted(ticked.size, "record")} will be apart from the rest of this cluster.`, button("Undo", () => undo(stored)))),
    (error) => fill(outcome, problem(error)));
    tools.split.disabled = true;
  }

  const rows = found.records.map((one, position) => {
    const onclick = (event) => {
      event.stopPropagation();
      ticked[event.target.checked ? "add" : "delete"](one.record);
      enable();
    };
    const cells = [
      found.size > 1 && h("td.tick", h("input", { type: "checkbox", "aria-label": `Select ${one.record[1]}`, onclick })),
      h("td", nameOf(one.record), !position && found.size > 1 && [" ", tag("", "pivot")]), one.cells.map((cell) => h("td", marked(cell))),
    ];
    const row = found.records.length > 1 ? actionRow(() => compare(found.records[0].record, found.records[position || 1].record), cells) : h("tr", cells);
    row.classList.toggle("current", keyOf(one.record) === keyOf(asked));
    return row;
  });
  enable();
  return h("section.card.records",
    h("header.row.apart", h("", h("h2", "Records"), found.size > 1 && h("p", "Differences from the first value of each column are marked. Tick records to compare or split.")),
      found.size > 1 && h(".row", tools.compare, why, tools.split)),
    outcome, table([...(found.size > 1 ? [""] : []), "Record", ...found.columns], h("tbody", rows)),
    pager(page, found.pageSize, found.size - 1, (next) => go({ source: asked[0], id: asked[1], page: next })));
}

function goldenTable(values) {
  const origin = ({ records, count }) => [records.map((record, n) => [n > 0 && ", ", nameOf(record)]), count > records.length && ` and ${number(count - records.length)} more`];
  return table(["Column", "Value", "Rule", "From"], h("tbody", values.map((one) => h("tr",
    h("td.soft", one.column), h("td", one.value === null ? h("span.faint", "–") : h("b", one.value)), h("td.soft", one.rule), h("td", origin(one))))));
}
