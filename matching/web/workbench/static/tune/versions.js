import { moment } from "../common/format.js";
import { html } from "../common/html.js";
import { Answer, Dialog, Empty, Table, Tag } from "../common/parts.js";
import { useAnswer } from "../common/requests.js";
import { draft } from "./draft.js";

export function Versions({ run, close }) {
  const open = (one) => {
    draft.send("version", { version: one.version, run: one.run });
    close();
  };
  const row = (one) => html`
    <tr>
      <td class="whole">${one.version ?? html`<span class="soft">given to run ${one.run}</span>`} ${one.used && html`<${Tag} kind="accent">used by run ${run}<//>`}</td>
      <td>${one.time && moment(one.time)}</td><td>${one.by}</td><td class="wide"><code>${one.fingerprint}</code></td>
      <td class="number"><button onClick=${() => open(one)}>Open as draft</button></td>
    </tr>`;
  return html`
    <${Dialog} title="Versions" close=${close}>
      <${Answer} of=${useAnswer("versions")}>${(versions) => html`
        <div class="card">${versions.length
          ? html`<${Table} headings=${["Version", "Published", "By", ["Fingerprint", "wide"], ["Open", "unseen"]]}><tbody>${versions.map(row)}</tbody><//>`
          : html`<${Empty}>Nothing has been published to this store.<//>`}
        </div>`}
      <//>
    <//>`;
}
