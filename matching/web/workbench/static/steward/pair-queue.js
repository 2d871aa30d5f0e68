// A steward's place in a queue of pairs. It outlives its page, and so do the answers being stored.
import { keyOf } from "../common/format.js";
import { failed } from "../common/notices.js";
import { Shared } from "../common/shared.js";
import { inTurn } from "../common/store.js";

export const identity = ({ left, right }) => `${keyOf(left)}\n${keyOf(right)}`;
const named = ({ left, right }) => `${left[1]} and ${right[1]}`;

/**
 * `read(skipped)` gives the `total` and the first `pairs` that have no stored answer, and
 * `withdraw(receipt, pair)` takes an answer back. Only the steward changes the first of `waiting`,
 * so a key cannot land on a pair that took another's place.
 */
export class PairQueue extends Shared {
  constructor({ read, withdraw }) {
    super({ read, withdraw, waiting: [], passed: [], total: null, found: {}, error: null, undoing: false });
  }

  get skipped() {
    return this.passed.filter((step) => !step.stored).length;
  }

  get storing() {
    return this.passed.filter((step) => step.storing).length;
  }

  /** On `opening` the page, the first pair goes too if it has been answered elsewhere. */
  async refresh(opening = false) {
    try {
      const found = await inTurn(() => this.read(this.skipped));
      const { pairs, total } = found;
      const open = new Set(pairs.map(identity));
      const passed = this.passed.filter((step) => step.storing || open.has(identity(step.pair)) === !step.stored);
      const first = this.waiting.slice(0, 1).filter((pair) => !opening || open.has(identity(pair)));
      const taken = new Set([...first, ...passed.map((step) => step.pair)].map(identity));
      const known = new Map(this.waiting.map((pair) => [identity(pair), pair]));
      const rest = pairs.filter((pair) => !taken.has(identity(pair))).map((pair) => known.get(identity(pair)) ?? pair);
      this.update({ waiting: [...first, ...rest], passed, found, total: total - this.storing, error: null });
    } catch (error) {
      this.update({ error });
    }
  }

  /** Moves on at once, while `store()` runs. A pair that fails is the next after the one in view. */
  async answer(pair, store) {
    if (!this.#isInView(pair)) return;
    const step = { pair, storing: true, stored: store() };
    this.update({ waiting: this.waiting.slice(1), passed: [...this.passed, step], total: this.total - 1 });
    try {
      await step.stored;
    } catch (error) {
      failed(`Your answer on ${named(pair)} was not stored.`)(error);
      this.#takeBack(step, this.undoing ? 0 : 1);
    }
    step.storing = false;
    this.update({});
  }

  skip(pair) {
    if (!this.#isInView(pair)) return;
    this.update({ waiting: this.waiting.slice(1), passed: [...this.passed, { pair }] });
    if (this.waiting.length === 2) this.refresh();
  }

  meetSkippedAgain() {
    this.update({ passed: this.passed.filter((step) => step.stored) });
    this.refresh();
  }

  /** The pair comes back only once its answer is withdrawn. */
  async undo() {
    const step = this.passed.at(-1);
    if (!step || this.undoing) return;
    if (!step.stored) return this.#takeBack(step, 0);
    this.update({ undoing: true });
    const receipt = await step.stored.catch(() => null);
    if (receipt) await this.withdraw(receipt, step.pair).then(() => this.#takeBack(step, 0), failed(`Your answer on ${named(step.pair)} was not undone.`));
    this.update({ undoing: false });
  }

  #isInView(pair) {
    return pair === this.waiting[0] && !this.undoing;
  }

  #takeBack(step, position) {
    this.update({
      waiting: this.waiting.toSpliced(position, 0, step.pair),
      passed: this.passed.filter((one) => one !== step),
      total: this.total + (step.stored ? 1 : 0),
    });
  }
}
