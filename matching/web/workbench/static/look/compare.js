// Comparing any two records of the run.
import { useRef, useState } from "preact/hooks";
import { ends, keyOf } from "../common/format.js";
import { html } from "../common/html.js";
import { failed, toast } from "../common/notices.js";
import { ExplainedPair } from "../common/pair.js";
import { Answer, Dialog, Problem, Why } from "../common/parts.js";
import { useAnswer } from "../common/requests.js";
import { Shared, useShared } from "../common/shared.js";
import { liveStore } from "../common/store.js";
import { decide } from "../steward/deciding.js";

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
  const answer = useAnswer("pair", ends({ left, right }), { version: useShared(liveStore).store.run.id });
  return html`
    <${Dialog} title="Pair" close=${close}>
      <${Answer} of=${answer} waiting="Comparing…">${(pair) => html`
        <${ExplainedPair} pair=${pair} />
        ${!pair.together && html`<${Merge} pair=${pair} close=${close} />`}`}
      <//>
    <//>`;
}

function Merge({ pair, close }) {
  const [why, setWhy] = useState("");
  const [{ storing, error }, setState] = useState({});
  const bar = useRef(null);
  const merge = async () => {
    setState({ storing: true });
    try {
      const { decision } = await decide("merge", pair, why);
      toast(`Stored as decision ${decision}. The next run merges them.`);
      close();
    } catch (error) {
      // An open dialog covers the notices, and a closed one can show nothing.
      if (bar.current) setState({ error });
      else failed("The merge was not stored.")(error);
    }
  };
  return html`
    ${error && html`<${Problem} error=${error} />`}
    <div ref=${bar} class="card decide row"><${Why} value=${why} set=${setWhy} disabled=${storing} /><button class="primary" disabled=${storing} onClick=${merge}>Merge them</button></div>`;
}
