// Apply now: a run of the store, started from the page.
import { number } from "../common/format.js";
import { html } from "../common/html.js";
import { failed, notDone, toast, warn } from "../common/notices.js";
import { useShared } from "../common/shared.js";
import { liveStore, may, refreshStore, write } from "../common/store.js";

/** `next` is what the list beside the button was read with; the server refuses if that has changed. */
export function ApplyButton({ waiting, next }) {
  const { store, writing } = useShared(liveStore);
  const decisions = waiting > 1 ? `all ${number(waiting)} waiting decisions, of every steward` : waiting > 0 && "the 1 waiting decision";
  const applied = [decisions, next.version && `version ${next.version} of the policy`].filter(Boolean);
  return may("decide") && html`
    <span class="row apply">
      ${applied.length > 0 && html`<span class="small soft">A run applies ${applied.join(", and ")}.</span>`}
      <button class="primary" disabled=${writing > 0 || store.applying.stage || !applied.length} onClick=${() => apply(next)}>Apply now</button>
    </span>`;
}

async function apply(next) {
  try {
    const applying = await write("apply", next);
    liveStore.update({ store: { ...liveStore.store, applying } });
    refreshStore();
  } catch (error) {
    notDone("The run", "started")(error);
  }
}

export function ApplyProgress() {
  const { stage, stages } = useShared(liveStore).store.applying;
  const reached = stages?.indexOf(stage);
  return stage && html`
    <ol class="progress" role="progressbar" aria-label="The run" aria-valuemax=${stages.length} aria-valuenow=${reached} aria-valuetext=${stage}>
      ${stages.map((name, position) => html`<li class=${position < reached ? "past" : position === reached ? "present" : ""}>${name}</li>`)}
    </ol>`;
}

// The end of a run is told on whichever page is open by then.
let wasRunning = false;
liveStore.listen(() => {
  const { stage, error, run, warnings } = liveStore.store?.applying ?? {};
  const ended = wasRunning && !stage;
  wasRunning = Boolean(stage);
  if (ended && error) failed("The run met a problem.")({ message: error });
  if (ended && run) {
    toast(`Run ${run} is published.`);
    warnings.forEach((warning) => warn(warning));
  }
});
