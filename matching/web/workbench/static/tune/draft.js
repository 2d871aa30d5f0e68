// The draft as this tab has it: the server's last answer, and the steps that are yet to be sent.
// Steps go one at a time, each naming the revision that the one before it gave.
import { failed } from "../common/notices.js";
import { get, post } from "../common/requests.js";
import { Shared } from "../common/shared.js";

const TYPING_PAUSE = 400;
// These hold what was typed, so they are kept when they fail, and are sent again before any other.
const TYPED = ["edit", "text"];
// These leave the text as it is.
const KEEPING = ["save", "publish"];

class Draft extends Shared {
  #sending = null;
  #typing;

  /** What the form shows: the server's data with the unsent edits made. */
  get data() {
    return this.steps.flatMap((step) => step.body.changes ?? []).reduce(withChange, this.stored.data);
  }

  get text() {
    return this.steps.findLast((step) => step.action === "text")?.body.text ?? this.stored.text;
  }

  get isLearning() {
    return this.steps.some((step) => step.action === "learn");
  }

  /** Whether the form ("edit") or the editor ("text") would now be changing an outdated picture. */
  locks(action) {
    return this.steps.some((step) => step.action !== action && !KEEPING.includes(step.action));
  }

  /** Each change is [path, value]; a value of null removes. */
  edit(...changes) {
    this.send("edit", { changes: changes.map(([path, value]) => ({ path, value })) });
  }

  type(text) {
    const last = this.steps.at(-1);
    const earlier = last?.action === "text" && last !== this.#sending ? this.steps.slice(0, -1) : this.steps;
    this.update({ steps: [...earlier, { action: "text", body: { text } }] });
    clearTimeout(this.#typing);
    this.#typing = setTimeout(() => this.flush(), TYPING_PAUSE);
  }

  /** `done` hears the answer, if the step and all before it succeed. */
  send(action, body = {}, done) {
    this.update({ steps: [...this.steps, { action, body, done }] });
    this.flush();
  }

  async flush() {
    while (this.steps.length && !this.#sending) {
      const step = (this.#sending = this.steps[0]);
      try {
        const stored = await post(`draft/${step.action}`, { revision: this.stored.revision, ...step.body });
        this.update({ stored, steps: this.steps.slice(1), error: null });
        step.done?.(stored);
      } catch (error) {
        // Edits that were made after a failed undo, say, were never meant for this text.
        const steps = TYPED.includes(step.action) || KEEPING.includes(step.action) ? this.steps.filter((one) => TYPED.includes(one.action)) : [];
        this.update({ steps, error });
        if (!this.inView) failed("A change of the draft was not made.")(error);
        return;
      } finally {
        this.#sending = null;
      }
    }
  }

  /** Takes the server's draft, unless an edit is waiting or is made meanwhile. */
  async refresh() {
    const before = this.stored;
    const found = await get("draft").then((stored) => ({ stored, error: null }), (error) => ({ error }));
    if (!this.steps.length && this.stored === before) this.update(found);
  }

  discard() {
    this.update({ steps: this.steps.filter((step) => step === this.#sending) });
    return this.refresh();
  }
}

function withChange(data, { path: [step, ...rest], value }) {
  const changed = Array.isArray(data) ? [...data] : { ...data };
  if (rest.length) changed[step] = withChange(data?.[step], { path: rest, value });
  else if (value !== null) changed[step] = value;
  else if (Array.isArray(changed)) changed.splice(step, 1);
  else delete changed[step];
  return changed;
}

export const draft = new Draft({ stored: null, steps: [], error: null, inView: false });

/** What Tune has in view. A `rule` of null is the whole policy. */
export const chosen = new Shared({ rule: undefined, view: "clusters", alone: true, least: "", page: 0 });

addEventListener("beforeunload", (event) => draft.steps.length && event.preventDefault());
