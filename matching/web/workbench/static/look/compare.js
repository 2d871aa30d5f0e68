// Comparing any two records of the run.
import { useRef, useState } from "preact/hooks";
import { ends, keyOf } from "../common/format.js";
import { html } from "../common/html.js";
import { notDone, outcome, toast } from "../common/notices.js";
import { Answer, Dialog, Problem, Why } from "../common/parts.js";
import { Shared } from "../common/shared.js";
import { may } from "../common/store.js";
import { decide, PairInContext, useDecisions } from "../steward/deciding.js";

/** The last two records that were ticked, in whichever searches. */
export const picked = new Shared({
  records: [],
  has: (record) => picked.records.some((one) => keyOf(one) === keyOf(record)),
  toggle(record) {
    const others = picked.records.filter((one) => keyOf(one) !== keyOf(record));
    picked.update({ records: picked.has(record) ? others : [...others.slice(-1), record] });
  },
});

export function PairDialog({ left, right, close }) {
  const answer = useDecisions("pair", ends({ left, right }));
  return html`
    <${Dialog} title="Pair" close=${close}>
      <${Answer} of=${answer} waiting="Comparing…">${(pair) => html`
        <${PairInContext} pair=${pair} />
        ${!pair.together && may("decide") && html`<${Merge} pair=${pair} loading=${answer.loading} close=${close} />`}`}
      <//>
    <//>`;
}

function Merge({ pair, loading, close }) {
  const [why, setWhy] = useState("");
  const [{ storing, error }, setState] = useState({});
  const bar = useRef(null);
  const merge = async () => {
    setState({ storing: true });
    try {
      const { decision } = await decide("merge", [pair], pair.view, why);
      if (decision) toast(`Stored as decision ${decision}. The next run merges them.`);
      close();
    } catch (error) {
      // An open dialog covers the notices, and a closed one can show nothing.
      if (bar.current) setState({ error });
      else notDone("The merge")(error);
    }
  };
  return html`
    <div ref=${bar} class="card decide row">
      ${error && html`<${Problem} error=${{ message: `${outcome("The merge", "stored", error)} ${error.message}` }} />`}
      <${Why} value=${why} set=${setWhy} disabled=${storing} /><button class="primary" disabled=${storing || loading} onClick=${merge}>Merge them</button>
    </div>`;
}
