// A steward's place in a queue of pairs. It outlives its page, and so do the answers being stored.
import { keyOf } from "../common/format.js";
import { notDone } from "../common/notices.js";
import { Shared } from "../common/shared.js";
import { inTurn } from "../common/store.js";

export const identity = ({ left, right }) => `${keyOf(left)}\n${keyOf(right)}`;
const named = ({ left, right }) => `${left[1]} and ${right[1]}`;

/**
 * `read({kept, storing, skipped})` gives the `total` and the `pairs` to show, skipped ones too, and
 * `withdraw(receipt, pair)` takes an answer back. Only the steward changes the first of `waiting`,
 * so a key cannot land on a pair that took another's place.
 */
export class PairQueue extends Shared {
  constructor({ read, withdraw }) {
    super({ read, withdraw, waiting: [], passed: [], total: null, found: {}, error: null, undoing: false });
  }

  get skippedPairs() {
    return this.passed.filter((step) => !step.stored).map((step) => step.pair);
  }

  get skipped() {
    return this.skippedPairs.length;
  }

  get storing() {
    return this.passed.filter((step) => step.storing).length;
  }

  /** On `opening` the page, the first pair goes too if it has been answered or taken elsewhere. */
  async refresh(opening = false) {
    try {
      const storing = () => this.passed.filter((step) => step.storing).map((step) => step.pair);
      const found = await inTurn(() => this.read({ kept: this.waiting, storing: storing(), skipped: this.skippedPairs }));
      const { total } = found;
      const pairs = found.pairs.filter((pair) => !this.passed.some((step) => step.storing && step.settles(step.pair, pair)));
      const open = new Map(pairs.map((pair) => [identity(pair), pair]));
      const isOpen = (pair) => open.has(identity(pair));
      const passed = this.passed.filter((step) => step.storing || isOpen(step.pair) === !step.stored);
      const staying = this.waiting.filter((pair, position) => isOpen(pair) || (!position && !opening && total > 0));
      staying.forEach((pair) => Object.assign(pair, open.get(identity(pair))));
      const known = new Set([...staying, ...passed.map((step) => step.pair)].map(identity));
      const waiting = [...staying, ...pairs.filter((pair) => !known.has(identity(pair)))];
      this.update({ waiting, passed, found, total: Math.max(total - this.storing, 0), error: null });
    } catch (error) {
      this.update({ error });
    }
  }

  /**
   * Moves on at once, while `store()` runs. A pair that fails is the next after the one in view.
   * `settles(pair, other)` says which other pairs need no answer after this one.
   */
  async answer(pair, store, settles = () => false) {
    if (!this.#isInView(pair)) return;
    const step = { pair, settles, storing: true, stored: store() };
    const waiting = this.waiting.slice(1).filter((other) => !settles(pair, other));
    this.update({ waiting, passed: [...this.passed, step], total: this.total - 1 });
    try {
      await step.stored;
    } catch (error) {
      notDone(`Your answer on ${named(pair)}`)(error);
      this.#takeBack(step, this.undoing ? 0 : 1);
      this.refresh(this.waiting[0] === pair);
    }
    step.storing = false;
    this.update({});
  }

  skip(pair) {
    if (!this.#isInView(pair)) return;
    this.update({ waiting: this.waiting.slice(1), passed: [...this.passed, { pair }] });
    this.refresh();
  }

  /** For another choice of pairs. What is being read is of the old choice, so it is waited for. */
  async startOver() {
    this.update({ total: null });
    await inTurn(() => {});
    this.update({ waiting: [], total: null });
    this.refresh(true);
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
    if (receipt) await this.withdraw(receipt, step.pair).then(() => this.#takeBack(step, 0), notDone(`Your answer on ${named(step.pair)}`, "undone"));
    this.update({ undoing: false });
  }

  #isInView(pair) {
    return pair === this.waiting[0] && !this.undoing;
  }

  #takeBack(step, position) {
    this.update({
      waiting: this.waiting.filter((pair) => identity(pair) !== identity(step.pair)).toSpliced(position, 0, step.pair),
      passed: this.passed.filter((one) => one !== step),
      total: this.total + (step.stored ? 1 : 0),
    });
  }
}
