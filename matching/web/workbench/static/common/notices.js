// Messages that stay in view on whichever page is open when a write ends.
import { html } from "./html.js";
import { Shared, useShared } from "./shared.js";

const TOAST_TIME = 5000;
const notices = new Shared({ all: [] });
const dismiss = (notice) => notices.update({ all: notices.all.filter((one) => one !== notice) });

/** Says that something worked, for a few seconds. */
export function toast(text) {
  const notice = { kind: "done", text };
  notices.update({ all: [...notices.all.filter((one) => one.kind !== "done"), notice] });
  setTimeout(() => dismiss(notice), TOAST_TIME);
}

/** Stays until it is dismissed. */
export const warn = (text) => notices.update({ all: [...notices.all, { kind: "warning", text }] });

/** For `.catch`: says what was not done, and why, until it is dismissed. */
export const failed = (what) => (error) => notices.update({ all: [...notices.all, { kind: "problem", text: `${what} ${error.message}` }] });

export const outcome = (subject, verb, error) => `${subject} ${error.unanswered ? "may not have been" : "was not"} ${verb}.`;

/** As `failed`, for a write. Without an answer, nobody knows whether it was done. */
export const notDone = (subject, verb = "stored") => (error) => failed(outcome(subject, verb, error))(error);

export function Notices() {
  return html`<div class="notices" aria-live="polite">${useShared(notices).all.map((notice) => html`
    <div key=${notice} class="notice ${notice.kind}" role=${notice.kind === "done" ? "status" : "alert"}>
      <span>${notice.text}</span>
      ${notice.kind !== "done" && html`<button onClick=${() => dismiss(notice)}>Dismiss</button>`}
    </div>`)}
  </div>`;
}

addEventListener("unhandledrejection", ({ reason }) => failed("The page has met a fault:")(reason));
