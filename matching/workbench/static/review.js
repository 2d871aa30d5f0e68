// Review: the queue, one pair at a time, by keyboard.
import { button, card, counted, empty, fill, get, h, inTurn, keyOf, moment, nameOf, number, problem, post, show, tag } from "./page.js";
import { values, verdict, working } from "./pair.js";

const FETCH_AHEAD = 3;
const turn = inTurn();
let storing = 0;
addEventListener("beforeunload", (event) => storing && event.preventDefault());

export async function review(store) {
  let { total, pairs: queue } = await turn(() => get("review"));
  const seen = new Set(queue.map(identity));
  const done = [];
  let shown = null;
  let skipped = 0;
  const [pair, left, refusal, log] = [h(".stack"), h("span.soft"), h("", { hidden: true }), h(".log")];
  const why = h("input", { placeholder: "Why (optional)", "aria-label": "Why" });
  const explanation = (item) => (item.answer ??= get("pair", { left: keyOf(item.left), right: keyOf(item.right) }));
  const keys = { m: ["Merge", () => decide("merge"), "primary"], r: ["Reject", () => decide("reject"), "danger"], s: ["Skip", skip], u: ["Undo", undo] };
  const buttons = Object.entries(keys).map(([key, [label, act, kind]]) => button([label, h("kbd", key.toUpperCase())], act, kind));

  function draw() {
    const [item] = queue;
    shown = null;
    fill(left, `${counted(total, "pair")} waiting${skipped ? `, ${number(skipped)} skipped` : ""}`);
    buttons.forEach((one, position) => (one.disabled = position < 3 ? !item : !done.length));
    if (!item) {
      const text = total > skipped ? "Reading more…" : skipped ? "You have seen every pair. Reload the page to meet the skipped ones again." : "The queue is empty. Nothing waits for review.";
      return show(pair, Promise.resolve(), () => h(".card", empty(text)));
    }
    show(pair, explanation(item), (found) => {
      shown = item;
      queue.slice(1, FETCH_AHEAD).forEach((next) => explanation(next).catch(() => delete next.answer));
      return [verdict(found), h(".card", values(found, true)), working(found)];
    });
  }

  function advance() {
    done.push(queue.shift());
    refusal.hidden = true;
    why.value = "";
    if (queue.length < FETCH_AHEAD && total > skipped + queue.length) turn(readMore).catch(refuse);
    draw();
  }

  async function readMore() {
    const { pairs } = await get("review", { skip: skipped });
    const wasEmpty = !queue.length;
    queue.push(...pairs.filter((one) => !seen.has(identity(one)) && seen.add(identity(one))));
    if (wasEmpty) draw();
  }

  // Only a pair that is on the screen can be decided.
  function decide(action) {
    const item = shown;
    if (!item) return;
    const body = { action, left: item.left, right: item.right, why: why.value };
    total -= 1;
    item.stored = keep(() => post("decide", body)).catch((error) => {
      if (done.includes(item)) takeBack(item);
      refuse(error);
    });
    advance();
  }

  function skip() {
    if (!queue.length) return;
    skipped += 1;
    advance();
  }

  function undo() {
    const item = done.at(-1);
    if (!item) return;
    const { stored } = item;
    takeBack(item);
    if (stored) keep(async () => (await stored) && post("undo", await stored)).catch(refuse);
  }

  function takeBack(item) {
    done.splice(done.indexOf(item), 1);
    if (item.stored) total += 1;
    else skipped -= 1;
    delete item.stored;
    queue.unshift(item);
    draw();
  }

  function refuse(error) {
    fill(refusal, problem(error)).hidden = false;
  }

  /** Stores in the background, in order, so that the next pair need not wait for the commit. */
  function keep(task) {
    storing += 1;
    log.prepend(h("p.entry.soft", "Storing…"));
    return turn(task).finally(() => --storing || drawLog());
  }

  function drawLog() {
    const withdraw = (one) => keep(() => post("undo", { decision: one.id })).then(() => dispatchEvent(new Event("hashchange")), refuse);
    show(log, get("decisions"), (decisions) => (decisions.length ? decisions.map((one) => h(".entry",
      h(".row.apart", h(".row", tag(one.action), h("span.small.soft", one.pending ? "from the next run" : "in effect")), button("Undo", () => withdraw(one), "quiet")),
      h("", nameOf(one.left), " and ", nameOf(one.right), one.more > 0 && `, and ${counted(one.more, "more pair")}`),
      h(".small.faint", [one.by, moment(one.time), one.why].filter(Boolean).join(" · ")))) : empty("None yet.")));
  }

  document.onkeydown = (event) => {
    if (event.target === why && ["Enter", "Escape"].includes(event.key)) why.blur();
    if (event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    keys[event.key.toLowerCase()]?.[1]();
  };
  draw();
  drawLog();
  return h(".stack",
    h(".row", h("h1", "Review"), left),
    h(".review",
      h(".stack", h(".card.decide.row", buttons, why), refusal, pair),
      card("Decisions", `Each is stored at once, as ${store.steward}, and takes effect with the next run.`, log)));
}

const identity = ({ left, right }) => JSON.stringify([left, right]);
