// What every page needs: elements built from text, requests, and small shared pieces.

/** h("td.number", {title}, ...children). Strings become text nodes, never markup. */
export function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  fill(element, ...children);
  for (const [key, value] of Object.entries(properties)) {
    if (key.includes("-") || key === "role") element.setAttribute(key, value);
    else element[key] = value;
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

let waiting = 0;

async function ask(address, options) {
  const busy = document.getElementById("busy");
  busy.hidden = !++waiting;
  try {
    const response = await fetch(`/api/${address}`, options).catch(() => {
      throw new Error("The workbench does not answer. Is it still running?");
    });
    const answer = await response.json();
    if (answer.error) throw new Error(answer.error);
    return answer;
  } finally {
    busy.hidden = !--waiting;
  }
}

export const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""));
export const get = (path, values = {}) => ask(`${path}?${query(values)}`);
export const post = (path, body = {}) => ask(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

/** Runs tasks one after another, in the order given. */
export function inTurn() {
  let last = Promise.resolve();
  return (task) => {
    const result = last.then(task);
    last = result.catch(() => {});
    return result;
  };
}

/** Fills a holder with the newest answer only, or with the reason that there is none. */
export async function show(holder, answer, draw) {
  const turn = (holder.turn = Symbol());
  holder.setAttribute("aria-busy", "true");
  const content = await answer.then((found) => holder.turn === turn && draw(found)).catch(problem);
  if (holder.turn !== turn) return;
  fill(holder, content).removeAttribute("aria-busy");
}

export function toast(message) {
  const element = fill(document.getElementById("toast"), message);
  element.hidden = false;
  clearTimeout(element.timer);
  element.timer = setTimeout(() => (element.hidden = true), 5000);
}

export function openDialog(title, content) {
  const dialog = document.querySelector("dialog");
  fill(dialog, h("header.row.apart", h("h2", title), button("Close", () => dialog.close())), content);
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  if (!dialog.open) dialog.showModal();
  return dialog;
}

export const problem = (error) => h("p.notice.problem", { role: "alert" }, error.message ?? error);
export const button = (label, onclick, kind = "", more = {}) => h(`button.${kind}`, { type: "button", onclick, ...more }, label);
export const card = (title, about, ...content) => h("section.card", h("header", h("h2", title), about && h("p", about)), content);
export const empty = (text) => h("p.empty", text);
export const number = (value) => value?.toLocaleString("en", { maximumFractionDigits: 2 }) ?? "–";
export const signed = (value) => `${value > 0 ? "+" : value < 0 ? "−" : ""}${number(Math.abs(value))}`;
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const moment = (text) => new Date(text).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const tag = (kind, text = kind) => h("span.tag", { className: `tag ${/^\w+$/.test(kind) ? kind : ""}` }, text);
export const marked = (pieces) => pieces.map(([text, differs]) => (differs ? h("mark", text) : text));
export const keyOf = (record) => record.join("\x01");
export const nameOf = ([source, id]) => h("span.record", source !== "default" && [h("span.faint", `${source}:`), h("wbr")], id);

export function table(headings, ...bodies) {
  const head = h("thead", h("tr", headings.map((heading) => (heading instanceof Node ? heading : h("th", heading)))));
  return h(".scroll", h("table", head, bodies));
}

export function pager(page, size, total, go, more = (page + 1) * size < total) {
  if (!page && !more) return null;
  const range = total == null ? `Page ${page + 1}` : `${number(page * size + 1)}–${number(Math.min(total, (page + 1) * size))} of ${number(total)}`;
  return h(".pager.row.apart", h("span.soft.small", range), h(".row",
    button("Previous", () => go(page - 1), "", { disabled: !page }),
    button("Next", () => go(page + 1), "", { disabled: !more })));
}

/** A table row that acts as a button. */
export function actionRow(onclick, ...cells) {
  const onkeydown = (event) => event.key === "Enter" && event.target.matches("tr") && onclick(event);
  return h("tr.action", { onclick, onkeydown, tabIndex: 0 }, cells);
}
